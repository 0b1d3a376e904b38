#include "track/mappings.h"

static void apply(const struct hl_region_change *change)
{
	struct hl_region_change complete = *change;
	uintptr_t old_start = change->removed.start;

	if (change->added.kind == HL_MAPPING_AS_BEFORE) {
		const struct hl_range *old = hl_ranges_after(change->set, old_start);
		complete.added.kind = old && old->start <= old_start ? old->kind : HL_MAPPING_FILE;
	}
	hl_space_apply(&complete);
}

void hl_mappings_move(struct hl_range removed, struct hl_range added, size_t requested,
                      struct hl_level *level)
{
	struct hl_region_change change = { apply, .removed = removed, .added = added,
		                           .requested = requested };

	hl_space_submit(HL_SPACE_MAPPINGS, change, level);
}
