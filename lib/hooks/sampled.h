/* sampled.h: the short paths of a sampled profile, for a block that is neither large nor picked. */
#ifndef HL_HOOKS_SAMPLED_H
#define HL_HOOKS_SAMPLED_H

#include "hooks/events.h"

/* For a sampled profile. Takes the short paths from now on, unless a setting rules them out. */
void hl_sampled_install(void);

/* For the blocks of Python's pools. False if they have done nothing. */
bool hl_sampled_try_pooled_alloc(void *block, size_t requested, const struct hl_hook_frame *hook);
bool hl_sampled_try_pooled_free(void *block, uint32_t *entry);

#endif
