#include "track/shadow.h"

#include "base/memory.h"
#include "common/bulky.h"

uint32_t **hl_shadow_roots[HL_SHADOW_ROOTS] HL_BULKY;

static void *get_or_map(void **link, size_t size)
{
	void *found = HL_ACQUIRE(*link);

	if (found)
		return found;
	void *fresh = hl_memory_map(size);
	if (!fresh ||
	    __atomic_compare_exchange_n(link, &found, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return fresh;
	hl_memory_unmap(fresh, size);
	return found;
}

uint32_t *hl_shadow_make(uint64_t key)
{
	void **branch =
		get_or_map((void **)&hl_shadow_roots[key >> (HL_SHADOW_BRANCH_BITS + HL_SHADOW_LEAF_BITS)],
	                   sizeof(void *) << HL_SHADOW_BRANCH_BITS);

	if (!branch || !get_or_map(&branch[(key >> HL_SHADOW_LEAF_BITS) % (1 << HL_SHADOW_BRANCH_BITS)],
	                           sizeof(uint32_t) << HL_SHADOW_LEAF_BITS))
		return NULL;
	return hl_shadow_find(key);
}
