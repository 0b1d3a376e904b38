/* blamed_frame.h: which frame of a stack is blamed, and which frames count as one blamed line.
 *
 * The blamed frame is the innermost one outside any allocator that is not runtime code, or in a stack with
 * Python code, the innermost one of the highest priority. In a shortened stack, a frame that was left out
 * might be the one to blame. Then the gap is blamed. */
#ifndef HL_ANALYSE_BLAME_BLAMED_FRAME_H
#define HL_ANALYSE_BLAME_BLAMED_FRAME_H

#include "report/model/stack_memo.h"

/* Caches what it learns of each frame. It is valid only for the stacks that exist when it is made. */
struct hl_frame_blamer {
	const struct hl_stacks *stacks;
	struct hl_stack_memo memo;
	bool *has_whole_stack; /* by frame id: it occurs with no gap among its callers. Filled on demand */
};

struct hl_frame_blamer hl_frame_blamer_new(const struct hl_stacks *stacks);
void hl_frame_blamer_free(struct hl_frame_blamer *blamer);

/* Returns the node of the blamed frame: `stack` itself, or one of its callers. */
uint32_t hl_blamed_frame_of(struct hl_frame_blamer *blamer, uint32_t stack);

/* The next caller of `node` that is worth showing in the row of the node `blamed`, or 0. */
uint32_t hl_blamed_frame_next_caller(struct hl_frame_blamer *blamer, uint32_t blamed, uint32_t node);

/* Equal for the frames that share a row of a report. Frames on one source line do, whichever instance of a
 * template, clone, lambda or inlined copy they are in. Where no line is known, the frames of one function do,
 * with all its instances and overloads. Where no function is known either, the frames at one address do.
 * It has no padding, so it can be the key of a set. */
struct hl_line_key {
	uint64_t names;    /* a hash of the file or module, and of the function where that is needed */
	uint64_t position; /* the line or the address */
	uint16_t old, marker;
	uint32_t group; /* 0, unless the caller keeps the sites of each group apart */
};

struct hl_line_key hl_line_key_of(const struct hl_frame *frame);

#endif
