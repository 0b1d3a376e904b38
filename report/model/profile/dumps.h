/* dumps.h: the dumps of a process. They are in the order of their numbers, which can have gaps.
 * All zero is an empty list. */
#ifndef HL_MODEL_PROFILE_DUMPS_H
#define HL_MODEL_PROFILE_DUMPS_H

#include "common/format/dump.h"
#include "report/util/memory.h"
#include "report/util/set.h"

struct hl_dump {
	struct hl_dump_entry entry;
	uint32_t number;
	const char *reason, *label; /* the second may be NULL */
};

struct hl_dumps {
	struct hl_dump *items;
	size_t count, capacity;
	struct hl_strings strings;
};

static inline void hl_dumps_free(struct hl_dumps *dumps)
{
	free(dumps->items);
	hl_strings_free(&dumps->strings);
	*dumps = (struct hl_dumps){ 0 };
}

#endif
