/* blamed_line.h: which frames are one place, and so one row of a report.
 *
 * A place is a source line, whichever instance of a template, clone, lambda or inlined copy its code is in.
 * Where no line is known it is a function, with all its instances and overloads, or else an address. */
#ifndef HL_ANALYSE_BLAME_BLAMED_LINE_H
#define HL_ANALYSE_BLAME_BLAMED_LINE_H

#include "report/model/stacks.h"

/* Equal for the frames of one place. It has no padding, so it can be the key of a set. */
struct hl_place_key {
	uint64_t names;    /* a hash */
	uint64_t position; /* the line or the address */
	uint32_t old, marker;
};

struct hl_place_key hl_place_key_of(const struct hl_frame *frame);

#endif
