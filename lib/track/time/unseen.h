/* unseen.h: checks the heap against the kernel's figures, and stores the result in the header. Private
 * resident memory is unseen unless it is a heap block, the allocator's free space, a stack, a global or
 * heapline's own. Threads: any. */
#ifndef HL_TRACK_TIME_UNSEEN_H
#define HL_TRACK_TIME_UNSEEN_H

#include "base/proc/usage.h"

/* Resident bytes at one time. They add up to RSS. */
struct hl_rss_parts {
	uint64_t own;       /* heapline's */
	uint64_t shared;    /* files, shared memory, and stacks that the program mapped */
	uint64_t allocator; /* heap blocks, their headers and free space */
	uint64_t mapped;    /* the program's other mappings */
	uint64_t rest;      /* stacks, globals, and what has no known owner */
};

/* For a new process or image. */
void hl_unseen_reset(void);

/* `usage` has just been read, and `parts` divide its RSS. With `is_final`, smaps is read whatever that
 * costs. */
void hl_unseen_note(const struct hl_usage *usage, struct hl_rss_parts parts, bool is_final);

/* As hl_unseen_note, without a profile: the allocator is assumed to have as much of RSS as the peak heap
 * explains. */
void hl_unseen_note_without_regions(const struct hl_usage *usage, bool is_final);

#endif
