/* stack_usage.h: the deepest stack use of each thread. All zero is an empty list. */
#ifndef HL_MODEL_PROFILE_STACK_USAGE_H
#define HL_MODEL_PROFILE_STACK_USAGE_H

#include "common/format/stack_usage.h"
#include "report/util/memory.h"

/* Its frames are those of the recording at first, and those of the report's hl_stacks once they are named. */
struct hl_thread_stack_usage {
	struct hl_stack_usage_entry entry;
	char *thread_name; /* may be NULL */
	struct hl_stack_usage_frame *frames;
};

struct hl_stack_usage_list {
	struct hl_thread_stack_usage *items; /* deepest first */
	size_t count, capacity;
};

static inline void hl_stack_usage_free(struct hl_stack_usage_list *stack_usage)
{
	for (size_t i = 0; i < stack_usage->count; i++) {
		free(stack_usage->items[i].thread_name);
		free(stack_usage->items[i].frames);
	}
	free(stack_usage->items);
	*stack_usage = (struct hl_stack_usage_list){ 0 };
}

#endif
