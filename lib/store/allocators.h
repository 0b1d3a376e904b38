/* allocators.h: the list of built-in allocators in the profile. A forked child has its parent's.
 * Threads: one at a time may add. */
#ifndef HL_STORE_ALLOCATORS_H
#define HL_STORE_ALLOCATORS_H

#include "common/format/allocator_entry.h"

#include <stdbool.h>

/* For a new profile. */
void hl_allocators_reset(void);

/* False if the list has such an entry already, or is full. */
bool hl_allocators_add(const struct hl_allocator_entry *entry);

#endif
