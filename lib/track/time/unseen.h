/* unseen.h: checks the heap against the kernel's figures. Private resident memory is unseen if it is no
 * block, no spare room of the allocator, no stack, no global and not heapline's own. The result goes to the
 * header. Threads: any. */
#ifndef HL_TRACK_TIME_UNSEEN_H
#define HL_TRACK_TIME_UNSEEN_H

#include "base/proc/usage.h"

/* Resident bytes at one time. They add up to RSS. */
struct hl_rss_parts {
	uint64_t own;       /* heapline's */
	uint64_t shared;    /* files, shared memory, and stacks that the program mapped */
	uint64_t allocator; /* blocks, their headers and spare room */
	uint64_t mapped;    /* the program's other mappings */
	uint64_t rest;      /* stacks, globals, and what has no known owner */
};

/* For a new process or image. */
void hl_unseen_reset(void);

/* `usage` has just been read, and `parts` divide its RSS. `is_final` asks for a close look at any cost. */
void hl_unseen_note(const struct hl_usage *usage, struct hl_rss_parts parts, bool is_final);

/* The same where no regions are known: as much is taken for the allocator's as the peak heap explains. */
void hl_unseen_note_without_regions(const struct hl_usage *usage, bool is_final);

#endif
