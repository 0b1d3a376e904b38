/* ranges.h: finds the innermost of many address ranges, which may nest.
 *
 * The ranges are sorted by their start, and each links to the nearest earlier one that ends later. A lookup
 * is a binary search and a walk along those links. All zero is an empty index. */
#ifndef HL_SYMBOLS_ELF_RANGES_H
#define HL_SYMBOLS_ELF_RANGES_H

#include <stddef.h>
#include <stdint.h>

struct hl_code_ranges {
	struct hl_code_range *items; /* to be freed */
	size_t count, capacity;
};

/* `end` is excluded, and `value` is not 0. Of equal ranges, the highest value is the innermost. */
void hl_code_ranges_add(struct hl_code_ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
/* Once, after adding and before finding. */
void hl_code_ranges_finish(struct hl_code_ranges *ranges);
/* Returns the value, or 0. */
uint64_t hl_code_ranges_find(const struct hl_code_ranges *ranges, uint64_t address);

#endif
