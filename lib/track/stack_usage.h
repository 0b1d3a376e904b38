/* stack_usage.h: each thread's deepest stack use. The unwinder reports each new depth, which it notices
 * anyway. Threads: each for itself, with its hook guard held. */
#ifndef HL_TRACK_STACK_USAGE_H
#define HL_TRACK_STACK_USAGE_H

#include "common/format/stack_usage.h"
#include "track/thread.h"

/* A cell owner's two entries in the profile. They are overwritten in turn, so one is always whole. */
struct hl_stack_usage {
	uint64_t bytes;
	struct hl_stack_usage_slot {
		struct hl_stack_usage_entry *entry;
		struct hl_stack_usage_frame *frames;
		uint32_t first_frame, capacity;
	} slots[2];
	unsigned next_slot;
};

/* For a new profile. */
void hl_stack_usage_reset(void);

/* The most stack that this thread has used, in bytes; 0 if no setting asks for it. Any thread may call
 * this. */
uint64_t hl_stack_usage_bytes(const struct hl_thread *thread);

/* If the thread has moved to another thread entry, starts to measure anew for that entry. */
void hl_stack_usage_follow_owner(struct hl_thread *thread);

#endif
