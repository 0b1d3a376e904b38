/* needs.h: the binaries of a process with Python, and which others each of them needs, directly or not.
 *
 * The loader's list may be read only while no library can be unloaded. So the answers are worked out as each
 * binary is loaded, and kept in records that are never freed. Threads: any. Signals: only hl_needs_add is not
 * safe in a handler. Failure: past HL_MOST_BINARIES, or for lack of memory, a binary has no record. */
#ifndef HL_PYTHON_NEEDS_H
#define HL_PYTHON_NEEDS_H

#include "unwind/native_skip.h"

enum { HL_MOST_BINARIES = 2048 };

struct hl_needs {
	struct hl_code code; /* empty once another binary has taken its place */
	uint64_t identity;
	uint32_t index;
	uint64_t needed[HL_MOST_BINARIES / 64]; /* a bit for each index, its own included */
};

/* Makes records for the binary, and for those that it needs and that have none, and calls `on_added` for
 * each. Call it inside dlopen, or for a binary that came with the program. */
void hl_needs_add(const struct hl_object *object, void (*on_added)(const struct hl_object *object));

/* The record of the binary that a call returns to, or NULL. */
const struct hl_needs *hl_needs_find(uintptr_t return_address);

HL_INLINE bool hl_needs_include(const struct hl_needs *needs, const struct hl_needs *other)
{
	return HL_LOAD(needs->needed[other->index / 64]) >> other->index % 64 & 1;
}

#endif
