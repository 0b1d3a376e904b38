/* stack_quota.h: decides which new stacks are stored whole, once the budget is past HL_MARK_EXACT.
 *
 * As a rule a new stack is then shortened, and harder as the budget fills. It stays whole if it has a claim.
 * Threads: hold hl_storage_lock, unless said otherwise. */
#ifndef HL_TRACK_STACKS_STACK_QUOTA_H
#define HL_TRACK_STACKS_STACK_QUOTA_H

#include "unwind/stack.h"

enum hl_exemption {
	HL_EXEMPT_NONE,
	HL_EXEMPT_FIRST_FEW, /* few stacks with the same shortened form have come so far */
	HL_EXEMPT_LARGE,     /* its block or mapping is large */
	HL_EXEMPT_GROWING,   /* the cell of its shortened form holds much more than at its last such claim */
	HL_EXEMPTIONS,
};

/* For a new profile. */
void hl_stack_quota_reset(void);

/* Fits the budget to the heap, the limits and the file as they are now. Call it before anything is added that
 * can come without a new stack. Needs no lock. */
void hl_stack_quota_update(void);

/* Does that, and says whether every stack may be whole, even if a table must grow by `bytes` for it. */
bool hl_stack_quota_is_ample(size_t bytes);

/* Whether a cell for each thread and tag now costs too much. */
bool hl_stack_quota_is_tight(void);

/* As hl_shorten. */
struct hl_level *hl_stack_quota_shorten(struct hl_level *top);

/* The claim of a stack that has this shortened form. Counts towards that form's quota. */
enum hl_exemption hl_stack_quota_exemption(const struct hl_level *shortened, uint64_t size, bool has_grown);

/* What is large, and what a cell must hold to have grown since it held `bytes`. Both rise as they are
 * claimed, so that the reserve lasts however long the run. They need no lock. */
uint64_t hl_stack_quota_large_size(void);
uint64_t hl_stack_quota_grown_size(uint64_t bytes);

/* Stores the stack, as hl_tree_node_of does, and counts a new cell for it. 0 if the budget is full. */
uint32_t hl_stack_quota_node_of(struct hl_level *level, enum hl_exemption claim);

#endif
