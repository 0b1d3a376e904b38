/* stack_usage.h: each thread's deepest stack use. The unwinder tells of each new depth, which it notices
 * anyway. Threads: each for itself, with its guard held. */
#ifndef HL_TRACK_STACK_USAGE_H
#define HL_TRACK_STACK_USAGE_H

#include "common/format/stack_usage.h"
#include "track/thread.h"

/* An owner's part of the profile. */
struct hl_stack_usage {
	uint64_t bytes;
	struct hl_stack_usage_place {
		struct hl_stack_usage_entry *entry;
		struct hl_stack_usage_frame *frames;
		uint32_t first_frame, capacity;
	} places[2];
	unsigned next_place;
};

/* For a new profile. */
void hl_stack_usage_reset(void);

/* The most that this thread has used, in bytes; 0 if that is not kept. Any thread may ask. */
uint64_t hl_stack_usage_bytes(const struct hl_thread *thread);

/* A thread that has taken another name starts to measure anew, for that name's entry. */
void hl_stack_usage_follow_owner(struct hl_thread *thread);

#endif
