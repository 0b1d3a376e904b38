/* shadow.h: from the address of a live block to the cell that allocated it.
 *
 * A radix tree of three levels: roots, branches and leaves. A lookup is three loads. Two blocks of a given
 * size cannot start closer together than that size, so larger blocks get a coarser index: 4 bytes for each 8
 * or 16 bytes of tiny blocks, for each 32 of ordinary ones, and for each 16 KiB of large ones. A leaf of
 * ordinary blocks covers 4 KiB, so the table takes an eighth of the pages in which blocks start, however far
 * apart those are. sweep.h removes the leaves that have become empty.
 *
 * Threads: any, on distinct addresses. A pointer to an empty entry is valid only while the thread's hook
 * guard is held. Signals: safe. Nothing is ever unmapped. */
#ifndef HL_TRACK_SHADOW_H
#define HL_TRACK_SHADOW_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
#ifdef __x86_64__
	HL_SHADOW_ADDRESS_BITS = 47,
#else
	HL_SHADOW_ADDRESS_BITS = 48,
#endif
	HL_SHADOW_LEAF_BITS = 7,
	HL_SHADOW_BRANCH_BITS = 18,
	HL_SHADOW_LARGE = 64 << 10,
	HL_SHADOW_KEYS_PER_LARGE = 4, /* see resident/large_blocks.h */
	HL_SHADOW_ORDINARY = 32,
	HL_SHADOW_CELL_BITS = 26,
};

/* Each index has its own range of keys, measured in planes. A plane has as many keys as the index of ordinary
 * blocks, which is plane 0. */
#define HL_SHADOW_PLANE(number) (((uint64_t)(number) << HL_SHADOW_ADDRESS_BITS) / HL_SHADOW_ORDINARY)
#define HL_SHADOW_POOLED HL_SHADOW_PLANE(1) /* two planes for Python's objects: see pool_entries.h */
#define HL_SHADOW_POOLED_HALVES HL_SHADOW_PLANE(2)
#define HL_SHADOW_LARGES HL_SHADOW_PLANE(3)
#define HL_SHADOW_SIZED HL_SHADOW_PLANE(4)  /* four planes for built-in allocators: see sized_entries.h */
#define HL_SHADOW_TINIES HL_SHADOW_PLANE(8) /* two planes for tiny blocks at a multiple of 16 */
#define HL_SHADOW_ODD_TINIES HL_SHADOW_PLANE(10) /* two planes for the other tiny blocks */
#define HL_SHADOW_END HL_SHADOW_PLANE(12)

/* A branch's slot is 0 or the address of a leaf. With this bit, a sweep will remove the leaf unless a lookup
 * clears the bit first. */
#define HL_SHADOW_RETIRED INTPTR_MIN

/* An entry is a cell's id, or 0. With this bit, the block is the loader's link_map of a library, and freeing
 * it means that the library is unloaded. */
#define HL_SHADOW_WATCHED ((uint32_t)1 << 31)

/* No cell has this id. The block's allocation was not counted. */
enum { HL_SHADOW_IGNORED = 1 };

/* NULL until hl_shadow_start or hl_shadow_make. Nothing may be looked up before. */
extern HL_HIDDEN intptr_t **hl_shadow_roots;

/* For a new profile. A forked child keeps its parent's entries. False for lack of memory. */
bool hl_shadow_start(void);

/* `extent` is the least distance to the next block. */
HL_INLINE uint64_t hl_shadow_key(const void *block, size_t extent)
{
	uint64_t address = (uintptr_t)block % ((uint64_t)1 << HL_SHADOW_ADDRESS_BITS);

	if (HL_UNLIKELY(extent >= HL_SHADOW_LARGE))
		return HL_SHADOW_LARGES | address / HL_SHADOW_LARGE * HL_SHADOW_KEYS_PER_LARGE;
	if (extent < HL_SHADOW_ORDINARY)
		return (address & 8 ? HL_SHADOW_ODD_TINIES : HL_SHADOW_TINIES) | address / 16;
	return address / HL_SHADOW_ORDINARY;
}

/* For an ordinary block of glibc's, which on x86 has neither a tag nor an address above 47 bits. */
HL_INLINE uint64_t hl_shadow_glibc_key(const void *block)
{
#ifdef __x86_64__
	return (uintptr_t)block / HL_SHADOW_ORDINARY;
#else
	return hl_shadow_key(block, HL_SHADOW_ORDINARY);
#endif
}

HL_INLINE intptr_t **hl_shadow_root_of(uint64_t key)
{
	return &hl_shadow_roots[key >> (HL_SHADOW_BRANCH_BITS + HL_SHADOW_LEAF_BITS)];
}

/* A root points to where its branch would begin if that had a slot for all keys from 0. This saves a mask. */
HL_INLINE intptr_t *hl_shadow_slot_in(intptr_t *root, uint64_t key)
{
	return (intptr_t *)((uintptr_t)root + (key >> HL_SHADOW_LEAF_BITS) * sizeof *root);
}

HL_INLINE uint32_t *hl_shadow_look_up(uint64_t key, bool may_miss)
{
	intptr_t *root = HL_LOAD(*hl_shadow_root_of(key));
	if (HL_UNLIKELY(!root))
		return NULL;
	intptr_t leaf = HL_LOAD(*hl_shadow_slot_in(root, key));
	if (HL_UNLIKELY(leaf <= 0)) {
		uint64_t again = key;
		HL_OPAQUE(again);
		if (may_miss || !leaf ||
		    !(leaf = __atomic_and_fetch(hl_shadow_slot_in(root, again), ~HL_SHADOW_RETIRED,
		                                __ATOMIC_SEQ_CST)))
			return NULL;
	}
	uint32_t *entry = (uint32_t *)leaf + key % (1 << HL_SHADOW_LEAF_BITS);
	if (!entry)
		__builtin_unreachable();
	return entry;
}

/* NULL if there is no leaf, and so no entry. */
HL_INLINE uint32_t *hl_shadow_find(uint64_t key)
{
	return hl_shadow_look_up(key, false);
}

/* For a fast path, which can fall back on the general path: NULL also if the leaf is retired. */
HL_INLINE uint32_t *hl_shadow_find_quickly(uint64_t key)
{
	return hl_shadow_look_up(key, true);
}

/* Returns the entry, and leaves 0. */
HL_INLINE uint32_t hl_shadow_take(uint64_t key)
{
	uint32_t *slot = hl_shadow_find(key);
	uint32_t entry = HL_LIKELY(slot) ? *slot : 0;

	if (HL_LIKELY(entry))
		*slot = 0;
	return entry;
}

/* Both return the key's entry, or NULL for lack of memory. hl_shadow_add is for a key that was just not
 * found. */
uint32_t *hl_shadow_make(uint64_t key);
uint32_t *hl_shadow_add(uint64_t key);

/* For a look at entries that are not the thread's own. Other threads and sweeps go on meanwhile, so an entry
 * may be outdated, or even another key's. Each returns 0 if there is none. hl_shadow_peek_from finds the
 * first entry from *key to below `end`, and hl_shadow_peek_before the last from `first` to below *key. Those
 * two set *key only if they find one, and pass quickly over unused addresses. */
uint32_t hl_shadow_peek(uint64_t key);
uint32_t hl_shadow_peek_from(uint64_t *key, uint64_t end);
uint32_t hl_shadow_peek_before(uint64_t *key, uint64_t first);

/* The two halves of a sweep, for one thread at a time. hl_shadow_retire marks the empty leaves, and says
 * whether there were any. Once no thread can still have a pointer from before then, hl_shadow_remove_retired
 * removes the marked leaves that nobody has looked up since. If it returns false, call it again later. */
bool hl_shadow_retire(void);
bool hl_shadow_remove_retired(void);

#endif
