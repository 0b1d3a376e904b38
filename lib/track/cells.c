#include "track/cells.h"

#include "base/memory.h"
#include "base/settings.h"
#include "track/shadow.h"
#include "track/stacks/tree.h"

#include <string.h>

enum { FIRST_GROUPS = 32, MAX_GROUPS = (1 << HL_SHADOW_CELL_BITS) / HL_GROUP_SIZE, MAX_CHUNK_CELLS = 4096 };

struct hl_cell_state hl_cells HL_CACHE_LINE;

static uint32_t next_group = 1;

static struct store {
	uint32_t group_capacity;
	struct hl_chunk_table remotes, taggings;
	struct hl_cell_owner shared; /* of the cells that all threads share */
	struct hl_cell *inherited;
	struct hl_lock epoch_lock;
} store;

/* An outgrown directory is never freed, since threads may still be reading it. */
static bool fit_groups(uint32_t count)
{
	uint32_t capacity = store.group_capacity ? store.group_capacity : FIRST_GROUPS;

	if (count <= store.group_capacity)
		return true;
	while (capacity < count)
		capacity *= 2;
	struct hl_cell_group *groups =
		count <= MAX_GROUPS ? hl_memory_spend(capacity * sizeof *groups) : NULL;
	if (!groups) {
		hl_note_loss(HL_LOSS_MEMORY);
		return false;
	}
	if (store.group_capacity)
		memcpy(groups, hl_cells.groups, next_group * sizeof *groups);
	HL_PUBLISH(hl_cells.groups, groups);
	store.group_capacity = capacity;
	return true;
}

static bool add_chunk(struct hl_cell_owner *owner)
{
	const struct hl_cell_owner *sole_writer = owner == &store.shared ? NULL : owner;
	uint32_t wanted = HL_MIN(HL_ROUND_UP(owner->cell_count / 4 + 1, HL_GROUP_SIZE), MAX_CHUNK_CELLS);
	struct hl_chunk_table table = HL_TABLE(HL_CHUNK_CELLS, struct hl_cell);
	struct hl_chunk model = { .type = HL_CHUNK_CELLS,
		                  .entry_size = sizeof(struct hl_cell),
		                  .first_id = next_group * HL_GROUP_SIZE,
		                  .thread = owner->thread_id };

	if (!fit_groups(next_group + wanted / HL_GROUP_SIZE) ||
	    !(table.chunk = hl_chunk_add(model, HL_GROUP_SIZE, wanted, &table.room)))
		return false;
	struct hl_cell *cells = hl_chunk_entries(table.chunk);
	table.count = model.first_id - 1;
	table.room -= table.room % HL_GROUP_SIZE;
	owner->table = table;
	for (uint32_t i = 0; i < table.room; i += HL_GROUP_SIZE)
		hl_cells.groups[next_group++] =
			(struct hl_cell_group){ .cells = cells + i, .owner = sole_writer };
	return true;
}

/* The owner's chunk must have room. */
static struct hl_cell *add_cell(struct hl_cell_owner *owner, struct hl_cell model, uint32_t *id)
{
	struct hl_cell *cell = hl_table_add(&owner->table, &model, 1, id);

	hl_cells.groups[*id / HL_GROUP_SIZE].count++;
	owner->cell_count++;
	return cell;
}

bool hl_cells_reset(void)
{
	struct hl_cell unrecorded = { .subject = hl_tree_marker_node(HL_FRAME_UNRECORDED) };
	struct hl_cell inherited = { .subject = hl_tree_marker_node(HL_FRAME_INHERITED),
		                     .live_bytes = hl_trusted.inherited_bytes,
		                     .live_blocks = (uint32_t)hl_trusted.inherited_blocks };
	uint32_t inherited_id;

	store = (struct store){ .remotes = HL_TABLE(HL_CHUNK_REMOTES, struct hl_cell),
		                .taggings = HL_TABLE(HL_CHUNK_TAGGINGS, struct hl_tagging) };
	if (!unrecorded.subject || !inherited.subject || !add_chunk(&store.shared))
		return false;
	add_cell(&store.shared, unrecorded, &hl_cells.unrecorded);
	store.inherited = add_cell(&store.shared, inherited, &inherited_id);
	hl_cells.totals = NULL;
	if (HL_SETTING(STACK_SAMPLING)) {
		inherited.subject = HL_SUBJECT_TOTALS;
		hl_cells.totals = add_cell(&store.shared, inherited, &inherited_id);
	}
	return true;
}

struct hl_cell *hl_cells_add_totals(struct hl_cell_owner *owner)
{
	uint32_t id;

	return add_chunk(owner) ? add_cell(owner, (struct hl_cell){ .subject = HL_SUBJECT_TOTALS }, &id)
	                        : NULL;
}

/* NULL if no other thread has freed a block of this cell. */
static struct hl_cell *remote_of(const struct hl_cell_group *group, uint32_t id)
{
	struct hl_cell **remotes = HL_ACQUIRE(group->remotes);

	return remotes ? HL_ACQUIRE(remotes[id % HL_GROUP_SIZE]) : NULL;
}

struct hl_cell hl_cells_whole(uint32_t id)
{
	const struct hl_cell_group *group = hl_cells_group(id);
	const struct hl_cell *remote = remote_of(group, id);
	struct hl_cell cell = *hl_cells_in(group, id);

#define ADD_REMOTE(counter) cell.counter += HL_LOAD(remote->counter);
	if (remote) {
		HL_CELL_COUNTERS(ADD_REMOTE)
	}
	return cell;
}

uint32_t hl_cells_checked_id(uint32_t entry)
{
	if (entry < HL_GROUP_SIZE || entry / HL_GROUP_SIZE >= next_group)
		return 0;
	if (!hl_cells_group(entry)->cells)
		return hl_cells.unrecorded + (uint32_t)(store.inherited - hl_cells_at(hl_cells.unrecorded));
	return entry % HL_GROUP_SIZE < hl_cells_group(entry)->count ? entry : 0;
}

bool hl_cells_next(uint32_t *id, struct hl_cell *cell)
{
	for (; ++*id < next_group * HL_GROUP_SIZE; *id |= HL_GROUP_SIZE - 1) {
		if (*id % HL_GROUP_SIZE < hl_cells_group(*id)->count) {
			*cell = hl_cells_whole(*id);
			return true;
		}
	}
	return false;
}

uint32_t hl_cells_add(struct hl_cell_owner *owner, const struct hl_tag *tag, uint32_t node)
{
	uint32_t id = 0;

	if (!node || (!owner->table.room && !add_chunk(owner)))
		return 0;
	struct hl_tagging tagging = { owner->table.count + 1, tag->id }; /* it is written before its cell */
	if (!tag->id || hl_table_add(&store.taggings, &tagging, 1, &id))
		add_cell(owner, (struct hl_cell){ .subject = node }, &id);
	return id;
}

uint32_t hl_cells_add_shared(uint32_t node)
{
	return hl_cells_add(&store.shared, &store.shared.root_tag, node);
}

uint32_t hl_cells_tagged_count(void)
{
	return HL_LOAD(store.taggings.count);
}

static void change_atomically(struct hl_cell *cell, int64_t bytes, int32_t blocks)
{
	/* With several threads, each new peak is at least 1/4096 higher, so this lock is rarely taken. */
	if (HL_ACQUIRE(cell->epoch) != HL_LOAD(hl_peak.epoch) && hl_lock(&store.epoch_lock)) {
		hl_cell_keep_peak(cell);
		hl_unlock(&store.epoch_lock);
	}
	HL_ATOMIC_ADD(cell->live_bytes, (uint64_t)bytes);
	HL_ATOMIC_ADD(cell->live_blocks, (uint32_t)blocks);
}

void hl_cells_charge_shared(struct hl_cell *cell, size_t size, size_t requested)
{
	HL_ATOMIC_ADD(cell->allocs, 1);
	HL_ATOMIC_ADD(cell->allocated_bytes, size);
	HL_ATOMIC_ADD(cell->requested_bytes, requested);
	change_atomically(cell, (int64_t)size, 1);
}

static HL_COLD struct hl_cell *add_remote(uint32_t id)
{
	struct hl_cell *remote = NULL, model = { .subject = id };
	uint32_t remote_id;

	if (!hl_lock(&hl_storage_lock))
		return NULL;
	struct hl_cell_group *group = &hl_cells.groups[id / HL_GROUP_SIZE];
	if (!group->remotes)
		HL_PUBLISH(group->remotes, hl_memory_spend(HL_GROUP_SIZE * sizeof(void *)));
	if (group->remotes) {
		remote = group->remotes[id % HL_GROUP_SIZE];
		if (!remote)
			remote = hl_table_add(&store.remotes, &model, 1, &remote_id);
		HL_PUBLISH(group->remotes[id % HL_GROUP_SIZE], remote);
	}
	hl_unlock(&hl_storage_lock);
	return remote;
}

struct hl_cell *hl_cells_remote_part(uint32_t id)
{
	const struct hl_cell_group *group = hl_cells_group(id);

	if (!group->owner)
		return group->cells ? hl_cells_in(group, id) : store.inherited;
	struct hl_cell *remote = remote_of(group, id);
	if (remote || (remote = add_remote(id)))
		return remote;
	/* Without a remote part, use the cell itself. The free is lost only if the owner writes at the same
	 * time. */
	hl_note_loss(HL_LOSS_FREES);
	return hl_cells_in(group, id);
}

void hl_cells_release_remotely(struct hl_cell *part, size_t size, uint32_t blocks)
{
	change_atomically(part, -(int64_t)size, -(int32_t)blocks);
}
