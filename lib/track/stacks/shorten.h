/* shorten.h: shortens a stack so that many stacks share one form, and keeps the frame that a report will
 * blame.
 *
 * Only the report knows which native frame that is: the innermost one outside templates and wrappers. So a
 * stack is followed from the inside out, with two rules.
 *
 * First, a frame that has already appeared is left out. That folds recursion, and keeps the blamed frame.
 *
 * Second, a frame's context is the list of frames inside it, and each frame may have only so many contexts.
 * In any further context, the frame's callers are cut off. So a recursive parser, whose contexts are endless,
 * is cut short, while code that is new to the run keeps its callers. A template (templates.h) that lies
 * inside all other frames may have many more contexts.
 *
 * In a stack with Python code, only the frames of the highest blame priority are followed. The innermost
 * import is kept too, unless the user's code runs inside it: it tells the report that the blocks are no leak.
 * Threads: hold hl_storage_lock. */
#ifndef HL_TRACK_STACKS_SHORTEN_H
#define HL_TRACK_STACKS_SHORTEN_H

#include "unwind/stack.h"

struct hl_shorten_limits {
	uint16_t template_contexts;
	/* The innermost frame that is no template may have `contexts`. For its callers, that halves at every
	 * second frame, down to `fewest_contexts`. */
	uint16_t contexts, fewest_contexts;
	uint16_t inner_frames; /* at most, besides templates and the libraries of the C and C++ runtime */
	uint16_t outer_frames; /* outermost frames that a cut native stack keeps as well */
};

/* For a new profile. */
void hl_shorten_reset(void);

/* Returns `top` itself if nothing is left out, and NULL for lack of memory. Any other result has a frame of
 * the kind HL_FRAME_GAP, and is valid until the next call. */
struct hl_level *hl_shorten(struct hl_level *top, const struct hl_shorten_limits *limits);

/* How many contexts all frames have. */
uint64_t hl_shorten_context_count(void);

#endif
