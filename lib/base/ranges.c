#include "base/ranges.h"

#include "common/sys/sys.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 256, MAX_CAPACITY = 1 << 30 };

/* Node 0 is none. */
struct hl_range_node {
	struct hl_range range;
	uint32_t lower, higher;
};

static uint32_t priority(uint32_t id)
{
	uint64_t mixed = id * 0x9e3779b97f4a7c15U;

	return (uint32_t)(((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U) >> 32);
}

struct hl_range *hl_ranges_after(const struct hl_ranges *ranges, uintptr_t address)
{
	struct hl_range *first = NULL;

	for (uint32_t id = ranges->root; id;) {
		struct hl_range_node *node = &ranges->nodes[id];
		if (node->range.end > address)
			first = &node->range;
		id = node->range.end > address ? node->lower : node->higher;
	}
	return first;
}

static bool grow(struct hl_ranges *ranges)
{
	size_t size = ranges->capacity * sizeof *ranges->nodes;

	if (ranges->capacity == MAX_CAPACITY)
		return false;
	long address = size ? HL_SYS(SYS_mremap, ranges->nodes, size, 2 * size, MREMAP_MAYMOVE)
	                    : HL_SYS(SYS_mmap, NULL, FIRST_CAPACITY * sizeof *ranges->nodes,
	                             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (address < 0)
		return false;
	ranges->nodes = (struct hl_range_node *)address;
	ranges->capacity = size ? 2 * ranges->capacity : FIRST_CAPACITY;
	return true;
}

static uint32_t take_node(struct hl_ranges *ranges)
{
	uint32_t id = ranges->first_free;

	if (id)
		ranges->first_free = ranges->nodes[id].lower;
	else if (ranges->used + 1 < ranges->capacity || grow(ranges))
		id = ++ranges->used;
	return id;
}

static uint32_t *link_towards(struct hl_range_node *node, uintptr_t start)
{
	return start < node->range.start ? &node->lower : &node->higher;
}

bool hl_ranges_add(struct hl_ranges *ranges, struct hl_range range)
{
	uint32_t id = take_node(ranges), *link = &ranges->root;
	struct hl_range_node *nodes = ranges->nodes;

	if (!id)
		return false;
	while (*link && priority(*link) > priority(id))
		link = link_towards(&nodes[*link], range.start);

	/* The subtree at `link` is split into the new node's two children. */
	uint32_t *lower = &nodes[id].lower, *higher = &nodes[id].higher;
	for (uint32_t rest = *link; rest;) {
		uint32_t **side = nodes[rest].range.start < range.start ? &lower : &higher;
		**side = rest;
		*side = link_towards(&nodes[rest], range.start);
		rest = **side;
	}
	*lower = *higher = 0;
	nodes[id].range = range;
	*link = id;
	return true;
}

static void remove_at(struct hl_ranges *ranges, uintptr_t start)
{
	struct hl_range_node *nodes = ranges->nodes;
	uint32_t *link = &ranges->root;

	while (nodes[*link].range.start != start)
		link = link_towards(&nodes[*link], start);

	uint32_t id = *link, lower = nodes[id].lower, higher = nodes[id].higher;
	while (lower && higher) {
		uint32_t *side = priority(lower) > priority(higher) ? &lower : &higher;
		*link = *side;
		link = link_towards(&nodes[*side], start);
		*side = *link;
	}
	*link = lower ? lower : higher;
	nodes[id].lower = ranges->first_free;
	ranges->first_free = id;
}

/* Returns false as hl_ranges_cut does. */
static bool cut_one(struct hl_ranges *ranges, struct hl_range *range, struct hl_range hole,
                    hl_range_cut *on_cut)
{
	struct hl_range whole = *range, upper = *range;
	bool keeps_lower = whole.start < hole.start;
	bool wants_upper = whole.end > hole.end, keeps_upper = wants_upper;

	upper.start = hole.end;
	if (keeps_lower) {
		range->end = hole.start;
		keeps_upper = wants_upper && hl_ranges_add(ranges, upper);
	} else if (wants_upper) {
		*range = upper;
	} else {
		remove_at(ranges, whole.start);
	}
	if (on_cut)
		on_cut(&whole, (keeps_upper ? hole.end : whole.end) - HL_MAX(whole.start, hole.start),
		       keeps_lower + keeps_upper - 1);
	return keeps_upper == wants_upper;
}

bool hl_ranges_cut(struct hl_ranges *ranges, struct hl_range hole, hl_range_cut *on_cut)
{
	bool is_exact = true;

	for (uintptr_t at = hole.start; at < hole.end;) {
		struct hl_range *range = hl_ranges_after(ranges, at);
		if (!range || range->start >= hole.end)
			break;
		at = range->end;
		if (range->stamp <= hole.stamp)
			is_exact &= cut_one(ranges, range, hole, on_cut);
	}
	return is_exact;
}

size_t hl_ranges_bytes_used(const struct hl_ranges *ranges)
{
	return ranges->used * sizeof *ranges->nodes;
}
