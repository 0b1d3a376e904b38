#include "hooks/lent.h"

#include "track/pages/pages.h"
#include "track/spaces.h"

/* The rest of a mapping may be in other use, so it changes hands a window at a time. */
enum { WINDOW = 2 << 20, RECENT_WINDOWS = 128 };

static uintptr_t recent[RECENT_WINDOWS] HL_LARGE_BSS;

/* `removed` is the block. */
static void hand_over(const struct hl_region_change *change)
{
	uintptr_t address = change->removed.start;
	const struct hl_range *mapping = hl_ranges_after(change->set, address);

	if (!mapping || mapping->start > address || mapping->kind != HL_MAPPING_PRIVATE)
		return;
	struct hl_range part = { .start = HL_MAX(mapping->start, address / WINDOW * WINDOW),
		                 .end = HL_MIN(mapping->end, HL_ROUND_UP(change->removed.end, WINDOW)),
		                 .stamp = change->added.stamp };
	struct hl_region_change removal = { .set = change->set, .removed = part };

	hl_space_apply(&removal);
	if (HL_LOAD(hl_pages.is_active))
		hl_pages_follow_mapping(&removal, false);
	if (!hl_ranges_cut(&hl_regions.allocator, part, NULL) || !hl_ranges_add(&hl_regions.allocator, part))
		HL_STORE(hl_regions.has_gaps, true);
}

void hl_lent_note_block(const void *block, size_t size)
{
	uintptr_t start = (uintptr_t)block, window = start / WINDOW;

	if (HL_LOAD(recent[window % RECENT_WINDOWS]) == window && (start + size - 1) / WINDOW == window)
		return;
	HL_STORE(recent[window % RECENT_WINDOWS], window);
	hl_regions_submit(&(struct hl_region_change){ hand_over, &hl_regions.spaces[HL_SPACE_MAPPINGS],
	                                              .removed = { .start = start, .end = start + size } });
}
