#include "track/spaces.h"

#include "base/memory.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/stacks/stack_quota.h"
#include "track/stacks/tree.h"

/* By enum hl_space. The heap is not a shared space, so its element is unused. */
static struct shared_space {
	const struct hl_space_layout *layout;
	struct hl_chunk_table table;
	struct hl_array cells; /* pointers, by id - 1 */
	struct hl_map cell_by_hash;
	struct hl_cell *unrecorded; /* for blocks whose stack could not be stored */
	int64_t bytes, highest;
	bool has_lost_since_fork;
	bool is_open;
} spaces[HL_SPACE_COUNT];

static struct hl_chunk_table groupings;

/* In a forked child, until hl_spaces_reset. Changes then go only to the ranges. */
static bool has_parents_cells;

static bool is_recorded(enum hl_space space)
{
	return hl_settings.values[hl_space_layouts[space].setting];
}

static void note_loss(struct shared_space *space)
{
	if (has_parents_cells)
		space->has_lost_since_fork = true;
	else
		hl_note_flag(space->layout->lost_flag);
}

/* Adds adjacent cells for one stack, in the groups from `group` on, or in none if that is 0. Holds
 * hl_storage_lock. */
static struct hl_cell *add_cells(struct shared_space *space, uint32_t node, uint32_t group, uint32_t count)
{
	struct hl_cell cells[HL_MAPPING_GROUPS] = { 0 };
	uint32_t id;

	if (!node || !hl_array_fit(&space->cells, space->table.count + count, sizeof(struct hl_cell *)))
		return NULL;
	for (uint32_t i = 0; i < count; i++) {
		struct hl_grouping grouping = { (uint32_t)(space - spaces), space->table.count + 1 + i,
			                        group + i };
		if (group && !hl_table_add(&groupings, &grouping, 1, &id))
			return NULL;
		cells[i].subject = node;
	}
	struct hl_cell *first = hl_table_add(&space->table, cells, count, &id);
	for (uint32_t i = 0; first && i < count; i++)
		((struct hl_cell **)space->cells.items)[id - 1 + i] = first + i;
	return first;
}

/* A stack of mappings has a cell for each group. Which one mremap needs is known only under the lock of the
 * regions, where no cell can be made. */
static uint64_t add_stack(enum hl_space space, uint32_t node)
{
	return (uintptr_t)(space == HL_SPACE_MAPPINGS
	                           ? add_cells(&spaces[space], node, HL_MAPPED_PRIVATE, HL_MAPPING_GROUPS)
	                           : add_cells(&spaces[space], node, 0, 1));
}

/* The cell for a range, given the first of its stack. */
static struct hl_cell *cell_of_kind(const struct shared_space *space, struct hl_cell *first, uint32_t kind)
{
	static const uint8_t groups[] = {
		[HL_MAPPING_PRIVATE] = HL_MAPPED_PRIVATE, [HL_MAPPING_STACK] = HL_MAPPED_PRIVATE,
		[HL_MAPPING_SHARED] = HL_MAPPED_SHARED,   [HL_MAPPING_FILE] = HL_MAPPED_FILE,
		[HL_MAPPING_HUGE] = HL_MAPPED_HUGE,
	};

	if (space != &spaces[HL_SPACE_MAPPINGS] || !first || first == space->unrecorded)
		return first;
	return first + (groups[kind] - HL_MAPPED_PRIVATE);
}

/* Holds hl_storage_lock. */
static uint64_t find_or_add(enum hl_space space, struct hl_map *known, struct hl_level *level, size_t size,
                            hl_stack_value_maker *make)
{
	bool is_limited = !hl_map_get(known, level->hash) && !hl_stack_quota_is_ample(hl_map_growth(known));
	struct hl_level *shortened = is_limited ? hl_stack_quota_shorten(level) : level;
	enum hl_exemption exemption = HL_EXEMPT_NONE;

	if (!shortened)
		return 0;
	if (shortened != level && !(exemption = hl_stack_quota_exemption(shortened, size, false)))
		level = shortened;
	uint64_t value = hl_map_get(known, level->hash);
	if (value)
		return value;
	uint32_t node = is_limited ? hl_stack_quota_node_of(level, exemption) : hl_tree_node_of(level);
	if (node && hl_map_reserve(known) && (value = make(space, node)))
		hl_map_put(known, level->hash, value);
	return value;
}

uint64_t hl_space_find_stack(enum hl_space space, struct hl_map *known, struct hl_level *level, size_t size,
                             hl_stack_value_maker *make)
{
	uint64_t value = hl_map_get(known, level->hash);

	if (!value && hl_lock(&hl_storage_lock)) {
		value = find_or_add(space, known, level, size, make);
		hl_unlock(&hl_storage_lock);
	}
	return value;
}

static void change_live(struct shared_space *space, struct hl_cell *cell, int64_t bytes, int blocks)
{
	uint64_t *peak = (uint64_t *)((char *)hl_header + space->layout->peak_at);
	uint32_t *epoch = (uint32_t *)((char *)hl_header + space->layout->epoch_at);

	hl_cell_keep_peak_of(cell, *epoch);
	((hl_pair *)cell)[HL_PAIR_LIVE] += (hl_pair){ (uint64_t)bytes, (uint64_t)blocks * HL_ONE_BLOCK };
	HL_STORE(space->bytes, space->bytes + bytes);
	if (space->bytes > HL_LOAD(space->highest))
		HL_STORE(space->highest, space->bytes);
	/* The epoch goes first, so that the cells add up to the new peak even after a kill in between. */
	if ((uint64_t)space->bytes > *peak) {
		HL_PUBLISH(*epoch, *epoch + 1);
		HL_PUBLISH(*peak, (uint64_t)space->bytes);
	}
}

void hl_space_change_live(enum hl_space space, struct hl_cell *cell, int64_t bytes, int blocks)
{
	change_live(&spaces[space], cell, bytes, blocks);
}

/* For on_cut, which has no context. The lock of the regions guards it. */
static struct shared_space *being_cut;

static void on_cut(const struct hl_range *range, size_t bytes, int blocks)
{
	if (!has_parents_cells)
		change_live(being_cut, range->owner, -(int64_t)bytes, blocks);
}

void hl_space_apply(const struct hl_region_change *change)
{
	struct shared_space *space = being_cut = &spaces[change->set - hl_regions.spaces];
	struct hl_range added = change->added;

	if (!hl_ranges_cut(change->set, change->removed, on_cut))
		note_loss(space);
	if (added.start >= added.end)
		return;
	/* A new block replaces whatever was at its addresses, as a MAP_FIXED mapping does. */
	if (!hl_ranges_cut(change->set, (struct hl_range){ added.start, added.end, .stamp = UINT64_MAX },
	                   on_cut))
		note_loss(space);
	added.owner = cell_of_kind(space, added.owner, added.kind);
	if (!added.owner || !hl_ranges_add(change->set, added)) {
		note_loss(space);
	} else if (!has_parents_cells) {
		hl_cell_count_alloc(added.owner, hl_pair_of_first(added.end - added.start),
		                    change->requested);
		change_live(space, added.owner, (int64_t)(added.end - added.start), 1);
	}
}

/* Holds hl_storage_lock. */
static void open_space(struct shared_space *space)
{
	space->unrecorded = add_cells(space, hl_tree_marker_node(HL_FRAME_UNRECORDED), 0, 1);
	hl_note_flag(space->layout->recorded_flag);
	HL_PUBLISH(space->is_open, true);
}

struct hl_cell *hl_space_add_cell(enum hl_space space, uint32_t node, uint32_t group)
{
	if (!spaces[space].is_open)
		open_space(&spaces[space]);
	return add_cells(&spaces[space], node, group, 1);
}

void hl_space_submit(enum hl_space id, struct hl_region_change change, struct hl_level *level)
{
	struct shared_space *space = &spaces[id];
	struct hl_cell *cell = NULL;

	if (!HL_ACQUIRE(space->is_open) && hl_lock(&hl_storage_lock)) {
		if (!space->is_open)
			open_space(space);
		hl_unlock(&hl_storage_lock);
	}
	if (level)
		cell = (struct hl_cell *)hl_space_find_stack(id, &space->cell_by_hash, level,
		                                             change.requested, add_stack);
	change.set = &hl_regions.spaces[id];
	change.added.owner = cell ? cell : space->unrecorded;
	if (!hl_regions_submit(&change))
		note_loss(space);
}

static void inherit(struct shared_space *space, struct hl_ranges *blocks)
{
	struct hl_range *range = hl_ranges_after(blocks, 0);
	struct hl_cell *inherited =
		range ? (struct hl_cell *)add_stack((enum hl_space)(space - spaces),
	                                            hl_tree_marker_node(HL_FRAME_INHERITED))
		      : NULL;

	if (range && !inherited) {
		*blocks = (struct hl_ranges){ 0 };
		note_loss(space);
		return;
	}
	for (; range; range = hl_ranges_after(blocks, range->end)) {
		range->owner = cell_of_kind(space, inherited, range->kind);
		change_live(space, range->owner, (int64_t)(range->end - range->start), 1);
	}
}

struct hl_cell *hl_space_cell(enum hl_space id, struct hl_level *level, size_t size)
{
	struct shared_space *space = &spaces[id];

	if (!space->is_open)
		open_space(space);
	struct hl_cell *cell =
		(struct hl_cell *)find_or_add(id, &space->cell_by_hash, level, size, add_stack);
	return cell ? cell : space->unrecorded;
}

struct hl_cell *hl_space_cell_like(enum hl_space id, const struct hl_cell *model)
{
	struct shared_space *space = &spaces[id];

	if (!space->is_open)
		open_space(space);
	struct hl_cell *cell = add_cells(space, model->subject, 0, 1);
	return cell ? cell : space->unrecorded;
}

void hl_space_add_blocks(enum hl_space id, struct hl_cell *cell, int64_t count, size_t size)
{
	struct shared_space *space = &spaces[id];
	uint64_t bytes = (uint64_t)count * size;
	uint32_t *epoch = (uint32_t *)((char *)hl_header + space->layout->epoch_at);

	if (has_parents_cells)
		return;
	if (count > 0) {
		((hl_pair *)cell)[HL_PAIR_ALLOCATED] += (hl_pair){ (uint64_t)count, bytes };
		cell->requested_bytes += bytes;
		HL_KEEP_ORDER();
	}
	change_live(space, cell, (int64_t)bytes, (int)count);
	/* Blocks that have only changed their cell bring the space back to its peak, which is then theirs. */
	if (count > 0 && (uint64_t)space->bytes == *(uint64_t *)((char *)hl_header + space->layout->peak_at))
		HL_PUBLISH(*epoch, *epoch + 1);
}

struct hl_cell *hl_space_inherit_blocks(enum hl_space id, uint64_t count, size_t size)
{
	struct hl_cell *cell = add_cells(&spaces[id], hl_tree_marker_node(HL_FRAME_INHERITED), 0, 1);

	if (cell)
		change_live(&spaces[id], cell, (int64_t)(count * size), (int)count);
	else
		note_loss(&spaces[id]);
	return cell;
}

void hl_space_note_loss(enum hl_space space)
{
	note_loss(&spaces[space]);
}

void hl_spaces_leave_parent(void)
{
	has_parents_cells = true;
	hl_regions_after_fork_in_child();
}

void hl_spaces_reset(void)
{
	bool has_regions = hl_regions_inherit();

	has_parents_cells = false;
	groupings = HL_TABLE(HL_CHUNK_GROUPINGS, struct hl_grouping);
	for (enum hl_space id = HL_SPACE_HEAP + 1; id < HL_SPACE_COUNT; id++) {
		const struct hl_space_layout *layout = &hl_space_layouts[id];
		struct shared_space *space = &spaces[id];
		bool is_whole = has_regions && !space->has_lost_since_fork;
		bool is_used = !layout->opens_on_use || space->is_open;

		*space = (struct shared_space){ .layout = layout,
			                        .table = HL_TABLE(layout->cells, struct hl_cell),
			                        .cell_by_hash = HL_MAP(HL_MAP_SHARED) };
		if (!is_recorded(id) || !is_used)
			continue;
		hl_header->flags |= is_whole ? 0 : layout->lost_flag;
		open_space(space);
		inherit(space, &hl_regions.spaces[id]);
	}
}

int64_t hl_space_bytes(enum hl_space space)
{
	return is_recorded(space) ? HL_LOAD(spaces[space].bytes) : -1;
}

int64_t hl_space_take_highest(enum hl_space space)
{
	int64_t now = hl_space_bytes(space);
	int64_t highest = __atomic_exchange_n(&spaces[space].highest, now, __ATOMIC_RELAXED);

	return now < 0 ? now : HL_MAX(highest, now);
}

bool hl_space_next_cell(enum hl_space space, uint32_t *id, struct hl_cell *cell)
{
	if (space == HL_SPACE_HEAP)
		return hl_cells_next(id, cell);
	if (*id >= spaces[space].table.count)
		return false;
	*cell = *((struct hl_cell **)spaces[space].cells.items)[(*id)++];
	return true;
}

const struct hl_cell *hl_space_cell_at(enum hl_space space, uint32_t id)
{
	return space == HL_SPACE_HEAP ? hl_cells_at(id)
	                              : ((struct hl_cell **)spaces[space].cells.items)[id - 1];
}
