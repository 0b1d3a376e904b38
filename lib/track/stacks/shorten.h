/* shorten.h: makes a stack shorter, so that many stacks share one, and keeps the frame that a report blames.
 *
 * Only the report knows which native frame that is: the innermost one outside templates and wrappers. So a
 * stack is followed from the inside out, with two rules.
 *
 * 1. A frame that has already come is left out. That folds recursion, and cannot change which frame is first.
 * 2. A frame's context is the list of frames inside it. Each frame may have only so many contexts, and in any
 *    other, the stack is cut outside that frame. A parser's function has no end of them. Code that is new to
 *    the run has none yet, and is passed. What templates.h takes for a template may have many more, until
 *    the first other frame has come.
 *
 * Of a stack with Python code, only the frames of the highest standing are followed. The innermost import
 * is kept too, unless the user's code runs inside it: that tells the report what is no leak.
 * Threads: hold hl_storage_lock. */
#ifndef HL_TRACK_STACKS_SHORTEN_H
#define HL_TRACK_STACKS_SHORTEN_H

#include "unwind/stack.h"

struct hl_detail {
	uint16_t template_contexts;
	/* The innermost frame that is no template may have `contexts`. For its callers, that halves at every
	 * second frame, down to `fewest_contexts`. */
	uint16_t contexts, fewest_contexts;
	uint16_t inner_frames; /* at most, besides templates and the libraries of the C and C++ runtime */
	uint16_t outer_frames; /* that a cut native stack keeps as well */
};

/* For a new profile. */
void hl_shorten_reset(void);

/* Returns `top` itself if nothing is left out, and NULL for lack of memory. Any other result has a frame of
 * the kind HL_FRAME_GAP, and is valid until the next call. */
struct hl_level *hl_shorten(struct hl_level *top, const struct hl_detail *detail);

/* How many contexts all frames have. */
uint64_t hl_shorten_context_count(void);

#endif
