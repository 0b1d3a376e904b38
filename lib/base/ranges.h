/* ranges.h: a set of address ranges that do not overlap. All zero is an empty set.
 *
 * It is a treap in one array, so a change costs the logarithm of the size. The array comes straight from the
 * kernel, since memory.h keeps such a set itself. Threads: the owner serialises all use. */
#ifndef HL_BASE_RANGES_H
#define HL_BASE_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_range {
	uintptr_t start, end;
	uint64_t stamp; /* see hl_ranges_cut */
	void *owner;
	uint32_t kind;
	uint32_t segment; /* of a mapping: see hooks/shared_memory.h */
};

struct hl_ranges {
	struct hl_range_node *nodes;
	uint32_t root, first_free, used, capacity;
};

/* The first range that ends after `address`, or NULL. It is valid until the next change. */
struct hl_range *hl_ranges_after(const struct hl_ranges *ranges, uintptr_t address);

/* The range must overlap none. False for lack of memory. */
bool hl_ranges_add(struct hl_ranges *ranges, struct hl_range range);

/* Called for each range that loses `bytes`. `count_change` is -1 if the range is gone, 1 if it is split in
 * two, and else 0. */
typedef void hl_range_cut(const struct hl_range *range, size_t bytes, int count_change);

/* Takes the addresses of `hole` out of the ranges whose stamp is not above the hole's. `on_cut` may be NULL.
 * False if there was no memory to split a range, which then loses its upper part too. */
bool hl_ranges_cut(struct hl_ranges *ranges, struct hl_range hole, hl_range_cut *on_cut);

/* The memory that the set itself takes. */
size_t hl_ranges_bytes_used(const struct hl_ranges *ranges);

#endif
