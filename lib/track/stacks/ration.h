/* ration.h: decides which new stacks are stored whole, once the budget is past HL_MARK_EXACT.
 *
 * As a rule a new stack is then shortened, and harder as the budget fills. It stays whole if it has a claim.
 * Threads: hold hl_storage_lock, unless said otherwise. */
#ifndef HL_TRACK_STACKS_RATION_H
#define HL_TRACK_STACKS_RATION_H

#include "unwind/stack.h"

enum hl_claim {
	HL_CLAIM_NONE,
	HL_CLAIM_QUOTA,  /* few stacks with the same shortened form have come so far */
	HL_CLAIM_SIZE,   /* its block or mapping is large */
	HL_CLAIM_GROWTH, /* the cell of its shortened form holds much more than at its last such claim */
	HL_CLAIM_COUNT,
};

/* For a new profile. */
void hl_ration_reset(void);

/* Fits the budget to the heap, the limits and the file as they are now. Call it before anything is added that
 * can come without a new stack. Needs no lock. */
void hl_ration_update_quota(void);

/* Does that, and says whether every stack may be whole, even if a table must grow by `bytes` for it. */
bool hl_ration_is_off(size_t bytes);

/* Whether a cell for each thread and tag now costs too much. */
bool hl_ration_is_severe(void);

/* As hl_shorten. */
struct hl_level *hl_ration_shorten(struct hl_level *top);

/* The claim of a stack that has this shortened form. Counts towards that form's quota. */
enum hl_claim hl_ration_claim(const struct hl_level *shortened, uint64_t size, bool has_grown);

/* What is large, and what a cell must hold to have grown since it held `bytes`. Both rise as they are
 * claimed, so that the reserve lasts however long the run. They need no lock. */
uint64_t hl_ration_large_size(void);
uint64_t hl_ration_grown_size(uint64_t bytes);

/* Stores the stack, as hl_tree_node_of does, and counts a new cell for it. 0 if the budget is full. */
uint32_t hl_ration_node_of(struct hl_level *level, enum hl_claim claim);

#endif
