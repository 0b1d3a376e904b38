#include "report/symbols/elf/ranges.h"

#include "report/util/memory.h"

struct hl_code_range {
	uint64_t start, end, value;
	size_t enclosing; /* the nearest earlier range that ends later, as an index plus 1; or 0 */
};

void hl_code_ranges_add(struct hl_code_ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	struct hl_code_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;

	if (start >= end)
		return;
	/* Join adjacent pieces: else the second would seem to be inside a range that spans the seam. */
	if (last && last->value == value && last->end == start)
		last->end = end;
	else
		HL_PUSH(*ranges, { .start = start, .end = end, .value = value });
}

static int outermost_first(const void *left, const void *right)
{
	const struct hl_code_range *a = left, *b = right;

	if (a->start != b->start)
		return HL_COMPARE(a->start, b->start);
	return a->end != b->end ? HL_COMPARE(b->end, a->end) : HL_COMPARE(a->value, b->value);
}

/* Among the first `count` ranges, the last one that ends after `address`, as an index plus 1. */
static size_t last_reaching(const struct hl_code_ranges *ranges, size_t count, uint64_t address)
{
	while (count && ranges->items[count - 1].end <= address)
		count = ranges->items[count - 1].enclosing;
	return count;
}

void hl_code_ranges_finish(struct hl_code_ranges *ranges)
{
	HL_SORT(*ranges, outermost_first);
	for (size_t i = 0; i < ranges->count; i++)
		ranges->items[i].enclosing = last_reaching(ranges, i, ranges->items[i].end);
}

uint64_t hl_code_ranges_find(const struct hl_code_ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	size_t found = last_reaching(ranges, low, address);
	return found ? ranges->items[found - 1].value : 0;
}
