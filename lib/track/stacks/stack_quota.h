/* stack_quota.h: decides which new stacks are stored whole, once half of the quota (base/quota.h) is used.
 *
 * A new stack is then shortened, and more so as the quota fills, unless it has an exemption. Threads: hold
 * hl_storage_lock, unless said otherwise. */
#ifndef HL_TRACK_STACKS_STACK_QUOTA_H
#define HL_TRACK_STACKS_STACK_QUOTA_H

#include "unwind/stack.h"

enum hl_exemption {
	HL_EXEMPT_NONE,
	HL_EXEMPT_FIRST_FEW, /* few stacks with the same shortened form have come so far */
	HL_EXEMPT_LARGE,     /* the block is large */
	HL_EXEMPT_GROWING,   /* the shortened form's cell has grown much since its last such exemption */
	HL_EXEMPTIONS,
};

/* For a new profile. */
void hl_stack_quota_reset(void);

/* Fits the quota to the heap, the limits and the file as they are now. Call it before adding anything that
 * does not come with a new stack. Needs no lock. */
void hl_stack_quota_update(void);

/* Updates the quota, and says whether every stack may be whole, even if a table must grow by `bytes` for
 * it. */
bool hl_stack_quota_is_ample(size_t bytes);

/* Whether the quota is so short that threads and tags must share the cells of new stacks. */
bool hl_stack_quota_is_tight(void);

/* As hl_shorten, with limits that tighten as the quota fills. */
struct hl_level *hl_stack_quota_shorten(struct hl_level *top);

/* The exemption of a stack that has this shortened form. The stack counts as one of that form's first few. */
enum hl_exemption hl_stack_quota_exemption(const struct hl_level *shortened, uint64_t size, bool has_grown);

/* The least size for HL_EXEMPT_LARGE, and what a cell that held `bytes` must hold for HL_EXEMPT_GROWING. Both
 * rise as exemptions are granted, so that the reserve lasts however long the run. They need no lock. */
uint64_t hl_stack_quota_large_size(void);
uint64_t hl_stack_quota_grown_size(uint64_t bytes);

/* Stores the stack, as hl_tree_node_of does, and charges a new cell to the exemption's share. 0 if the quota
 * is full. */
uint32_t hl_stack_quota_node_of(struct hl_level *level, enum hl_exemption exemption);

#endif
