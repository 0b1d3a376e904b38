/* cells.c: turns the cells of one space into costs. */
#include "report/formats/hlprof/reader.h"

#include <string.h>

enum { ATTEMPTS = 3 };

static uint64_t peak_in(const struct hl_profile_header *header, enum hl_space space)
{
	return *(const uint64_t *)((const char *)header + hl_space_layouts[space].peak_at);
}

static uint32_t epoch_in(const struct hl_profile_header *header, enum hl_space space)
{
	uint32_t epoch;

	memcpy(&epoch, (const char *)header + hl_space_layouts[space].epoch_at, sizeof epoch);
	return epoch;
}

/* A cell with an older epoch has not changed since the peak. */
static void fill_in_peaks(struct hl_entry_table *table, uint32_t peak_epoch)
{
	struct hl_cell *cell = table->entries;

	for (size_t i = 0; i < table->count; i++, cell++) {
		if (cell->epoch != peak_epoch) {
			cell->peak_bytes = cell->live_bytes;
			cell->peak_blocks = cell->live_blocks;
		}
	}
}

static void add_cell(struct hl_cell *sum, const struct hl_cell *cell)
{
#define ADD(counter) sum->counter += cell->counter;
	HL_CELL_COUNTERS(ADD)
	sum->peak_bytes += cell->peak_bytes;
	sum->peak_blocks += cell->peak_blocks;
}

static int add_remotes(struct hl_chunk_file *file, struct hl_cells *cells)
{
	struct hl_entry_table *remotes = &file->tables[hl_space_layouts[cells->space].remotes];
	struct hl_cell *own = cells->table->entries, *remote = remotes->entries;

	fill_in_peaks(cells->table, epoch_in(&cells->header, cells->space));
	fill_in_peaks(remotes, epoch_in(&cells->header, cells->space));
	for (size_t i = 0; i < remotes->count; i++) {
		if (!remote[i].subject && !remote[i].live_bytes)
			continue;
		size_t index;
		if (hl_table_find(cells->table, remote[i].subject, &index))
			add_cell(&own[index], &remote[i]);
		else if (!cells->frees_moved) /* if they moved, the cell is newer than those that were read */
			return hl_chunks_damaged(file, "frees are charged to a cell that does not exist");
	}
	return 0;
}

/* Frees that are older than the cells would overstate the heap, and could pass for a new peak. So the remotes
 * of a running process are read again after its cells, which errs on the low side. */
static int reread_remotes(struct hl_chunk_file *file, struct hl_cells *cells, enum hl_chunk_type type)
{
	struct hl_entry_table *remotes = &file->tables[type];
	size_t count = remotes->count;
	void *earlier = remotes->entries;

	remotes->entries = NULL;
	remotes->capacity = 0;
	int result = hl_chunks_read(file, type);
	cells->frees_moved =
		result == 0 &&
		(remotes->count != count ||
	         (count && memcmp(remotes->entries, earlier, count * sizeof(struct hl_cell)) != 0));
	free(earlier);
	return result;
}

static int read_once(struct hl_chunk_file *file, struct hl_cells *cells)
{
	const struct hl_space_layout *layout = &hl_space_layouts[cells->space];
	int result = layout->remotes ? hl_chunks_read(file, layout->remotes) : 0;

	cells->frees_moved = false;
	if (result == 0)
		result = hl_chunks_read(file, layout->cells);
	if (result == 0 && layout->remotes && file->header.state == HL_STATE_STARTED)
		result = reread_remotes(file, cells, layout->remotes);
	return result < 0 ? result : hl_chunks_refresh(file);
}

/* A running process may change the file meanwhile. The attempts are limited, since it may never pause. */
static int read_steady(struct hl_chunk_file *file, struct hl_cells *cells)
{
	int result = hl_chunks_refresh(file);

	for (int attempt = 0; result == 0 && attempt < ATTEMPTS; attempt++) {
		struct hl_profile_header before = file->header;
		result = read_once(file, cells);
		cells->header = file->header;
		cells->header.state = before.state; /* the cells may be from before it exited */
		cells->peak_moved = epoch_in(&file->header, cells->space) != epoch_in(&before, cells->space);
		if (!cells->peak_moved && !cells->frees_moved && file->header.state == before.state)
			break;
	}
	return result;
}

static int64_t counter_of(const struct hl_cell *cell, enum hl_cost cost)
{
	return *(const int64_t *)((const char *)cell + hl_cost_rows[cost].offset_in_cell);
}

/* Only the heap is ever sampled. */
static bool is_sampled(const struct hl_cells *cells)
{
	return cells->space == HL_SPACE_HEAP && cells->header.flags & HL_FLAG_SAMPLED;
}

bool hl_cell_is_totals(const struct hl_cells *cells, const struct hl_cell *cell)
{
	return cell->subject == HL_SUBJECT_TOTALS && is_sampled(cells);
}

bool hl_cell_is_possible(const struct hl_cell *cell)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].kind == HL_KIND_COUNTER && counter_of(cell, cost) < 0)
			return false;
	return true;
}

static void decode_usage(const struct hl_cells *cells, uint64_t raw_bytes, uint32_t raw_blocks,
                         int64_t *bytes, int64_t *blocks)
{
	/* Frees that could not be charged to their own cell make another cell negative, which the totals
	 * need. Any other negative figure comes from a call that was half counted. */
	int64_t lowest =
		cells->space == HL_SPACE_HEAP && cells->header.losses & HL_LOSS_FREES ? -INT64_MAX : 0;

	*bytes = (int64_t)raw_bytes < lowest ? lowest : (int64_t)raw_bytes;
	/* The top bit of the count is a sign, unless there are bytes enough for that many blocks. */
	*blocks = *bytes >= raw_blocks ? (int64_t)raw_blocks : (int64_t)(int32_t)raw_blocks;
	if (*blocks < lowest)
		*blocks = lowest;
}

static void set_peak(const struct hl_cells *cells, const struct hl_cell *cell, struct hl_costs *costs)
{
	decode_usage(cells, cells->at_peak ? cell->live_bytes : cell->peak_bytes,
	             cells->at_peak ? cell->live_blocks : cell->peak_blocks, &costs->of[HL_COST_HELD_BYTES],
	             &costs->of[HL_COST_HELD_BLOCKS]);
}

static int add_up(const struct hl_chunk_file *file, struct hl_cells *cells)
{
	const struct hl_cell *cell = cells->table->entries;
	struct hl_cell exact = { 0 };

	for (size_t i = 0; i < cells->table->count; i++, cell++) {
		if (!hl_cell_is_possible(cell))
			return hl_chunks_damaged(file, "a cell has an impossible count");
		if (hl_cell_is_totals(cells, cell))
			add_cell(&exact, cell);
		struct hl_site site = hl_cells_site(cells, i);
		hl_costs_add(&cells->total, &site.costs);
	}
	if (!hl_cell_is_possible(&exact))
		return hl_chunks_damaged(file, "a cell has an impossible count");
	if (is_sampled(cells))
		cells->total = hl_cells_costs_now(cells, &exact);
	int64_t live = cells->total.of[HL_COST_LIVE_BYTES];
	cells->at_peak = live > 0 && (uint64_t)live > peak_in(&cells->header, cells->space);
	if (is_sampled(cells))
		set_peak(cells, &exact, &cells->total);
	return 0;
}

int hl_cells_read(struct hl_chunk_file *file, enum hl_space space, struct hl_cells *cells)
{
	*cells = (struct hl_cells){ space, .table = &file->tables[hl_space_layouts[space].cells] };
	int result = read_steady(file, cells);

	if (result == 0)
		result = add_remotes(file, cells);
	return result < 0 ? result : add_up(file, cells);
}

struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell)
{
	struct hl_costs costs = { 0 };
	int64_t *of = costs.of;

	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].kind == HL_KIND_COUNTER)
			of[cost] = counter_of(cell, cost);
	decode_usage(cells, cell->live_bytes, cell->live_blocks, &of[HL_COST_LIVE_BYTES],
	             &of[HL_COST_LIVE_BLOCKS]);
	return costs;
}

struct hl_site hl_cells_site(const struct hl_cells *cells, size_t index)
{
	const struct hl_cell *cell = (const struct hl_cell *)cells->table->entries + index;
	struct hl_site site = { cell->subject, cells->scopes ? cells->scopes[index] : 0,
		                hl_cells_costs_now(cells, cell) };

	if (hl_cell_is_totals(cells, cell))
		return (struct hl_site){ 0 };
	set_peak(cells, cell, &site.costs);
	if (cells->at_rss) {
		site.costs.of[HL_COST_RESIDENT_BYTES] = cells->at_rss[index].resident_bytes;
		site.costs.of[HL_COST_AT_RSS_BYTES] = cells->at_rss[index].live_bytes;
	}
	return site;
}
