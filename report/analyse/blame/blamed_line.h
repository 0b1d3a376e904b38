/* blamed_line.h: which frames count as one blamed line, and so share a row of a report.
 *
 * Frames on one source line do, whichever instance of a template, clone, lambda or inlined copy they are in.
 * Where no line is known, the frames of one function do, with all its instances and overloads. Where no
 * function is known either, the frames at one address do. */
#ifndef HL_ANALYSE_BLAME_BLAMED_LINE_H
#define HL_ANALYSE_BLAME_BLAMED_LINE_H

#include "report/model/stacks.h"

/* Equal for the frames of one blamed line. It has no padding, so it can be the key of a set. */
struct hl_line_key {
	uint64_t names;    /* a hash of the file or module, and of the function where that is needed */
	uint64_t position; /* the line or the address */
	uint32_t old, marker;
};

struct hl_line_key hl_line_key_of(const struct hl_frame *frame);

#endif
