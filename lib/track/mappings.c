#include "track/mappings.h"

#include "base/memory.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/stacks/stack_quota.h"
#include "track/stacks/tree.h"

static struct mappings {
	struct hl_chunk_table table;
	struct hl_array cells; /* pointers, by id - 1 */
	struct hl_map cell_by_hash;
	struct hl_cell *unrecorded;
	int64_t bytes, highest;
	bool has_parents_cells; /* so changes go to the ranges only */
	bool has_lost_as_child;
} mappings;

static void note_loss(void)
{
	if (mappings.has_parents_cells)
		mappings.has_lost_as_child = true;
	else
		hl_note_flag(HL_FLAG_MAPPINGS_LOST);
}

/* Holds hl_storage_lock. */
static struct hl_cell *add_cell(uint32_t node)
{
	uint32_t id;

	if (!node || !hl_array_fit(&mappings.cells, mappings.table.count + 1, sizeof(struct hl_cell *)))
		return NULL;
	struct hl_cell *cell = hl_table_add(&mappings.table, &(struct hl_cell){ .subject = node }, 1, &id);
	if (cell)
		((struct hl_cell **)mappings.cells.items)[id - 1] = cell;
	return cell;
}

const struct hl_cell *hl_mappings_cell(uint32_t id)
{
	return id <= mappings.table.count ? ((struct hl_cell **)mappings.cells.items)[id - 1] : NULL;
}

static struct hl_cell *known_cell(const struct hl_level *level)
{
	return (struct hl_cell *)hl_map_get(&mappings.cell_by_hash, level->hash);
}

/* Holds hl_storage_lock. */
static struct hl_cell *find_or_add(struct hl_level *level, size_t size)
{
	bool is_rationed =
		!known_cell(level) && !hl_stack_quota_is_ample(hl_map_growth(&mappings.cell_by_hash));
	struct hl_level *shortened = is_rationed ? hl_stack_quota_shorten(level) : level;
	enum hl_exemption claim = HL_EXEMPT_NONE;

	if (!shortened)
		return NULL;
	if (shortened != level && !(claim = hl_stack_quota_exemption(shortened, size, false)))
		level = shortened;
	struct hl_cell *cell = known_cell(level);
	if (cell)
		return cell;
	uint32_t node = is_rationed ? hl_stack_quota_node_of(level, claim) : hl_tree_node_of(level);
	if (node && hl_map_reserve(&mappings.cell_by_hash) && (cell = add_cell(node)))
		hl_map_put(&mappings.cell_by_hash, level->hash, (uintptr_t)cell);
	return cell;
}

static struct hl_cell *cell_of(struct hl_level *level, size_t size)
{
	struct hl_cell *cell = level ? known_cell(level) : NULL;

	if (level && !cell && hl_lock(&hl_storage_lock)) {
		cell = find_or_add(level, size);
		hl_unlock(&hl_storage_lock);
	}
	return cell ? cell : mappings.unrecorded;
}

static void change(struct hl_cell *cell, int64_t bytes, int pieces)
{
	hl_cell_keep_peak_of(cell, hl_header->mapped_epoch);
	((hl_pair *)cell)[HL_PAIR_LIVE] += (hl_pair){ (uint64_t)bytes, (uint64_t)pieces * HL_ONE_BLOCK };
	HL_STORE(mappings.bytes, mappings.bytes + bytes);
	if (mappings.bytes > HL_LOAD(mappings.highest))
		HL_STORE(mappings.highest, mappings.bytes);
	/* If a kill comes between these two, the cells still add up to the new peak. */
	if ((uint64_t)mappings.bytes > hl_header->mapped_peak_bytes) {
		HL_PUBLISH(hl_header->mapped_epoch, hl_header->mapped_epoch + 1);
		HL_PUBLISH(hl_header->mapped_peak_bytes, (uint64_t)mappings.bytes);
	}
}

static void on_cut(const struct hl_range *range, size_t bytes, int pieces)
{
	if (!mappings.has_parents_cells)
		change(range->owner, -(int64_t)bytes, pieces);
}

static void charge(struct hl_range range, size_t requested)
{
	struct hl_cell *cell = range.owner;

	/* A fixed mapping replaces what was there. */
	if (!hl_ranges_cut(&hl_regions.mappings,
	                   (struct hl_range){ range.start, range.end, .stamp = UINT64_MAX }, on_cut))
		note_loss();
	if (!cell || !hl_ranges_add(&hl_regions.mappings, range)) {
		note_loss();
		return;
	}
	if (mappings.has_parents_cells)
		return;
	((hl_pair *)cell)[HL_PAIR_ALLOCATED] += (hl_pair){ 1, range.end - range.start };
	cell->requested_bytes += requested;
	change(cell, (int64_t)(range.end - range.start), 1);
}

static void apply(const struct hl_region_change *move)
{
	struct hl_range added = move->added;

	if (added.kind == HL_MAPPING_AS_BEFORE) {
		const struct hl_range *before = hl_ranges_after(&hl_regions.mappings, move->removed.start);
		added.kind = before && before->start <= move->removed.start ? before->kind : HL_MAPPING_FILE;
	}
	if (!hl_ranges_cut(&hl_regions.mappings, move->removed, on_cut))
		note_loss();
	if (added.start < added.end)
		charge(added, move->requested);
}

void hl_mappings_move(struct hl_range removed, struct hl_range added, size_t requested,
                      struct hl_level *level)
{
	struct hl_region_change move = { apply, removed, added, requested };

	move.added.owner = cell_of(level, requested);
	if (!hl_regions_submit(&move))
		note_loss();
}

static void inherit(void)
{
	struct hl_range *range = hl_ranges_after(&hl_regions.mappings, 0);
	struct hl_cell *inherited = range ? add_cell(hl_tree_marker_node(HL_FRAME_INHERITED)) : NULL;

	if (range && !inherited) {
		hl_regions.mappings = (struct hl_ranges){ 0 };
		note_loss();
		return;
	}
	for (; range; range = hl_ranges_after(&hl_regions.mappings, range->end)) {
		range->owner = inherited;
		change(inherited, (int64_t)(range->end - range->start), 1);
	}
}

void hl_mappings_leave_parent(void)
{
	mappings.has_parents_cells = true;
	hl_regions_after_fork_in_child();
}

void hl_mappings_reset(void)
{
	bool is_whole = hl_regions_inherit() && !mappings.has_lost_as_child;

	mappings = (struct mappings){ .table = HL_TABLE(HL_CHUNK_MAPPINGS, struct hl_cell),
		                      .cell_by_hash = HL_MAP(HL_MAP_SHARED) };
	if (!HL_SETTING(C_MMAP))
		return;
	hl_header->flags |= HL_FLAG_MAPPINGS | (is_whole ? 0 : HL_FLAG_MAPPINGS_LOST);
	mappings.unrecorded = add_cell(hl_tree_marker_node(HL_FRAME_UNRECORDED));
	inherit();
}

int64_t hl_mappings_bytes(void)
{
	return HL_SETTING(C_MMAP) ? HL_LOAD(mappings.bytes) : -1;
}

int64_t hl_mappings_take_highest(void)
{
	int64_t now = hl_mappings_bytes();
	int64_t highest = __atomic_exchange_n(&mappings.highest, now, __ATOMIC_RELAXED);

	return now < 0 ? now : HL_MAX(highest, now);
}
