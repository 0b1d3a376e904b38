/* depths.h: the deepest stack use of each thread. All zero is an empty list. */
#ifndef HL_MODEL_DEPTHS_H
#define HL_MODEL_DEPTHS_H

#include "common/depth.h"
#include "report/util/memory.h"

/* Its frames are those of the recording at first, and those of the report's hl_stacks once they are named. */
struct hl_depth {
	struct hl_depth_entry entry;
	char *thread_name; /* may be NULL */
	struct hl_depth_frame *frames;
};

struct hl_depths {
	struct hl_depth *items; /* deepest first */
	size_t count, capacity;
};

static inline void hl_depths_free(struct hl_depths *depths)
{
	for (size_t i = 0; i < depths->count; i++) {
		free(depths->items[i].thread_name);
		free(depths->items[i].frames);
	}
	free(depths->items);
	*depths = (struct hl_depths){ 0 };
}

#endif
