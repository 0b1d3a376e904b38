#include "report/analyse/view/combined.h"

#include <sys/param.h>

/* jemalloc, the largest of the usual allocators, has about this much code. */
enum { ALLOCATOR_CODE_BYTES = 256 << 10, LEAST_MAPPED = 1 << 20, MOST_MAPPERS = 8 };

/* The calls of mmap in stripped binaries. */
struct mappers {
	struct hl_frame frames[MOST_MAPPERS];
	size_t count;
};

static bool is_near_mapper(const struct mappers *mappers, const struct hl_frame *frame)
{
	for (const struct hl_frame *at = mappers->frames; at < mappers->frames + mappers->count; at++)
		if (!frame->function && frame->module == at->module &&
		    MAX(frame->address, at->address) - MIN(frame->address, at->address) <
		            ALLOCATOR_CODE_BYTES)
			return true;
	return false;
}

static struct mappers find_mappers(const struct hl_stacks *stacks, const struct hl_site_table *mappings)
{
	struct mappers mappers = { .count = 0 };

	for (size_t i = 0; mappings && i < mappings->sites.count && mappers.count < MOST_MAPPERS; i++) {
		const struct hl_site *site = hl_sites_at(mappings, i);
		if (!site->node || llabs(site->costs.of[HL_COST_ALLOCATED_BYTES]) < LEAST_MAPPED ||
		    hl_stacks_mapping_group(stacks, site->node) != HL_MAPPED_PRIVATE)
			continue;
		const struct hl_frame *frame = hl_stacks_innermost(stacks, site->node);
		if (frame->module && !frame->function && !is_near_mapper(&mappers, frame))
			mappers.frames[mappers.count++] = *frame;
	}
	return mappers;
}

/* A stripped allocator has no names to be known by. But a linker keeps its code together, so the innermost
 * frames that lie near its call of mmap are taken to be its own. That needs a caller farther off in the same
 * binary, or a small program would lose all its frames. */
static uint32_t without_allocator(const struct hl_stacks *stacks, const struct mappers *mappers,
                                  uint32_t stack)
{
	uint32_t node = stack;

	while (node && is_near_mapper(mappers, hl_stacks_innermost(stacks, node)))
		node = hl_stacks_node(stacks, node)->parent;
	return node && hl_stacks_innermost(stacks, node)->module == hl_stacks_innermost(stacks, stack)->module
	               ? node
	               : stack;
}

/* A page is no block and no call, so those costs are the heap's alone. */
static struct hl_site combined_site(const struct hl_view *view, struct hl_stacks *stacks,
                                    const struct mappers *mappers, enum hl_space space,
                                    const struct hl_site *site)
{
	const int64_t *of = site->costs.of;
	struct hl_site copy = { .node = site->node };

	copy.costs.of[HL_COST_HELD_BYTES] =
		of[view->combined.is_at_rss ? HL_COST_RESIDENT_BYTES : HL_COST_HELD_BYTES];
	copy.costs.of[HL_COST_LIVE_BYTES] = of[HL_COST_LIVE_BYTES];
	if (space == HL_SPACE_PAGES) {
		copy.node = hl_stacks_add_estimate(stacks, without_allocator(stacks, mappers, site->node));
	} else {
		copy.costs.of[HL_COST_LIVE_BLOCKS] = of[HL_COST_LIVE_BLOCKS];
		copy.costs.of[HL_COST_ALLOCS] = of[HL_COST_ALLOCS];
	}
	return copy;
}

static void add_history(struct hl_view *view, struct hl_stacks *stacks, const struct mappers *mappers)
{
	const struct hl_history *history = &view->data->history;
	struct hl_history *own = &view->combined.history;
	size_t next = 0;

	for (size_t i = 0; i < history->moments.count; i++) {
		struct hl_moment moment = history->moments.items[i];
		for (; next < moment.change_end; next++) {
			const struct hl_change *change = &history->changes.items[next];
			if ((change->space == HL_SPACE_HEAP || change->space == HL_SPACE_PAGES) &&
			    hl_sites_find_change(view->data->tables[change->space], change))
				HL_PUSH(own->changes,
				        { combined_site(view, stacks, mappers, change->space, &change->site),
				          HL_SPACE_HEAP, HL_DOMAIN_COUNT });
		}
		moment.change_end = own->changes.count;
		HL_PUSH(own->moments, moment);
	}
}

static int64_t total_of(const struct hl_view *view, enum hl_space space, enum hl_cost cost)
{
	return view && view->data->tables[space] ? view->data->tables[space]->total.of[cost] : 0;
}

/* In a difference, the view's tables hold the change. */
static bool pages_matter(const struct hl_view *view, enum hl_cost cost)
{
	int64_t old_pages = total_of(view->old, HL_SPACE_PAGES, cost);
	int64_t old_heap = total_of(view->old, HL_SPACE_HEAP, cost);

	return hl_matters_beside_heap(old_pages, old_heap) ||
	       hl_matters_beside_heap(hl_sum(old_pages, total_of(view, HL_SPACE_PAGES, cost)),
	                              hl_sum(old_heap, total_of(view, HL_SPACE_HEAP, cost)));
}

/* Not if a process has no profile, since only its peak is known. */
static bool knows_rss(const struct hl_view *view)
{
	return hl_sites_know(hl_view_heap(view), HL_COST_RESIDENT_BYTES) &&
	       hl_sites_know(view->data->tables[HL_SPACE_PAGES], HL_COST_RESIDENT_BYTES) &&
	       !hl_view_lacks_profiles(view);
}

void hl_combined_find(struct hl_view *view, struct hl_stacks *stacks)
{
	static const enum hl_space spaces[] = { HL_SPACE_HEAP, HL_SPACE_PAGES };
	struct hl_combined *combined = &view->combined;

	if (!view->data || !view->data->tables[HL_SPACE_PAGES])
		return;
	/* A heap that is mostly untouched may be far larger than the pages, and yet take less memory. */
	if (!pages_matter(view, HL_COST_HELD_BYTES) &&
	    !(knows_rss(view) && pages_matter(view, HL_COST_RESIDENT_BYTES)))
		return;
	struct mappers mappers = find_mappers(stacks, view->data->tables[HL_SPACE_MAPPINGS]);
	combined->is_at_rss = knows_rss(view);
	combined->title = combined->is_at_rss       ? "Held at the peak of RSS"
	                  : hl_view_is_moment(view) ? view->labels.held
	                                            : "Held at the peaks of the heap and of the pages";
	combined->sites = hl_sites_new(HL_SPACE_HEAP);
	combined->sites->unknown = ~(HL_COST_BIT(HL_COST_HELD_BYTES) | HL_COST_BIT(HL_COST_LIVE_BYTES));
	combined->sites->is_sampled = hl_view_is_sampled(view);
	for (size_t n = 0; n < HL_COUNT_OF(spaces); n++) {
		const struct hl_site_table *table = view->data->tables[spaces[n]];
		for (size_t i = 0; i < table->sites.count; i++) {
			struct hl_site copy =
				combined_site(view, stacks, &mappers, spaces[n], hl_sites_at(table, i));
			hl_sites_add(combined->sites, copy.node, &copy.costs);
		}
	}
	add_history(view, stacks, &mappers);
}

/* Whether the table's sites held more at its own peak than at the highest RSS, by a tenth of both spaces. */
static bool misses_peak(const struct hl_view *view, const struct hl_site_table *table)
{
	const struct hl_site_table *combined = view->combined.sites;
	int64_t missed = 0, shown = 0;

	if (!view->combined.is_at_rss)
		return false;
	for (size_t i = 0; i < table->sites.count; i++) {
		const int64_t *of = hl_sites_at(table, i)->costs.of;
		int64_t more = hl_sum(of[HL_COST_HELD_BYTES], -of[HL_COST_RESIDENT_BYTES]);
		missed = hl_sum(missed, view->comparison ? llabs(more) : MAX(more, 0));
	}
	for (size_t i = 0; i < combined->sites.count; i++)
		shown = hl_sum(shown, llabs(hl_sites_at(combined, i)->costs.of[HL_COST_HELD_BYTES]));
	return missed > shown / 10;
}

bool hl_combined_misses_heap_peak(const struct hl_view *view)
{
	return misses_peak(view, hl_view_heap(view));
}

bool hl_combined_misses_pages_peak(const struct hl_view *view)
{
	return misses_peak(view, view->data->tables[HL_SPACE_PAGES]);
}

void hl_combined_add_shared(struct hl_site_table *table, const struct hl_view *view)
{
	const struct hl_site_table *mappings = view->data->tables[HL_SPACE_MAPPINGS];

	for (size_t i = 0; mappings && i < mappings->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(mappings, i);
		struct hl_costs costs = { .of[HL_COST_HELD_BYTES] = site->costs.of[HL_COST_RESIDENT_BYTES] };
		if (hl_stacks_mapping_group(view->stacks, site->node) == HL_MAPPED_SHARED)
			hl_sites_add(table, site->node, &costs);
	}
}
