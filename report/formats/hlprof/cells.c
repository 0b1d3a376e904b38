#include "report/formats/hlprof/cells.h"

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
static void fill_in_peaks(struct hl_table *table, uint32_t peak_epoch)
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

static int add_remotes(const struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	struct hl_cell *own = cells->table.entries, *remote = remotes->entries;

	fill_in_peaks(&cells->table, epoch_in(&cells->header, cells->space));
	fill_in_peaks(remotes, epoch_in(&cells->header, cells->space));
	for (size_t i = 0; i < remotes->count; i++) {
		if (!remote[i].subject && !remote[i].live_bytes)
			continue;
		size_t index;
		if (hl_table_find(&cells->table, remote[i].subject, &index))
			add_cell(&own[index], &remote[i]);
		else if (!cells->frees_moved) /* or else its cell is newer than those that were read */
			return hl_chunks_damaged(file, "frees are charged to a cell that does not exist");
	}
	return 0;
}

/* Frees that are older than the cells would overstate the heap, and could pass for a new peak. So the remote
 * parts of a running process are read once more, which errs on the low side. */
static int catch_up_with_frees(struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	struct hl_table earlier = *remotes;

	*remotes = (struct hl_table){ 0 };
	int result =
		hl_chunks_read(file, hl_space_layouts[cells->space].remotes, sizeof(struct hl_cell), remotes);
	cells->frees_moved =
		result == 0 && (remotes->count != earlier.count ||
	                        (earlier.count && memcmp(remotes->entries, earlier.entries,
	                                                 earlier.count * sizeof(struct hl_cell)) != 0));
	hl_table_free(&earlier);
	return result;
}

static int read_once(struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	const struct hl_space_layout *layout = &hl_space_layouts[cells->space];
	int result =
		layout->remotes ? hl_chunks_read(file, layout->remotes, sizeof(struct hl_cell), remotes) : 0;

	cells->frees_moved = false;
	if (result == 0)
		result = hl_chunks_read(file, layout->cells, sizeof(struct hl_cell), &cells->table);
	if (result == 0 && layout->remotes && file->header.state == HL_STATE_STARTED)
		result = catch_up_with_frees(file, cells, remotes);
	return result < 0 ? result : hl_chunks_refresh(file);
}

/* A running process may change the file meanwhile. Then try again, but not for ever: it may never rest. */
static int read_steady(struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	int result = hl_chunks_refresh(file);

	for (int attempt = 0; result == 0 && attempt < ATTEMPTS; attempt++) {
		struct hl_profile_header before = file->header;
		result = read_once(file, cells, remotes);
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

bool hl_cell_is_possible(const struct hl_cell *cell)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].kind == HL_KIND_COUNTER && counter_of(cell, cost) < 0)
			return false;
	return true;
}

static void set_held(const struct hl_cells *cells, uint64_t raw_bytes, uint32_t raw_blocks, int64_t *bytes,
                     int64_t *blocks)
{
	/* Frees that could not be charged to their own cell are a debt, which the totals need. Any other
	 * negative figure is a call that was half counted. */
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
	set_held(cells, cells->at_peak ? cell->live_bytes : cell->peak_bytes,
	         cells->at_peak ? cell->live_blocks : cell->peak_blocks, &costs->of[HL_COST_HELD_BYTES],
	         &costs->of[HL_COST_HELD_BLOCKS]);
}

static int add_up(const struct hl_chunk_file *file, struct hl_cells *cells)
{
	const struct hl_cell *cell = cells->table.entries;
	struct hl_cell exact = { 0 };

	cells->total = (struct hl_costs){ 0 };
	for (size_t i = 0; i < cells->table.count; i++, cell++) {
		if (!hl_cell_is_possible(cell))
			return hl_chunks_damaged(file, "a cell has an impossible count");
		if (hl_cell_is_totals(cells, cell))
			add_cell(&exact, cell);
		struct hl_site site = hl_cells_site(cells, i);
		hl_costs_add(&cells->total, &site.costs);
	}
	if (hl_cells_are_sampled(cells)) {
		if (!hl_cell_is_possible(&exact))
			return hl_chunks_damaged(file, "a cell has an impossible count");
		cells->total = hl_cells_costs_now(cells, &exact);
	}
	int64_t live = cells->total.of[HL_COST_LIVE_BYTES];
	cells->at_peak = live > 0 && (uint64_t)live > peak_in(&cells->header, cells->space);
	if (hl_cells_are_sampled(cells))
		set_peak(cells, &exact, &cells->total);
	return 0;
}

int hl_cells_read(struct hl_chunk_file *file, enum hl_space space, struct hl_cells *cells)
{
	struct hl_table remotes = { 0 };

	cells->space = space;
	cells->at_peak = false;
	int result = read_steady(file, cells, &remotes);
	if (result == 0)
		result = add_remotes(file, cells, &remotes);
	if (result == 0)
		result = add_up(file, cells);
	hl_table_free(&remotes);
	return result;
}

struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell)
{
	struct hl_costs costs = { 0 };
	int64_t *of = costs.of;

	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].kind == HL_KIND_COUNTER)
			of[cost] = counter_of(cell, cost);
	set_held(cells, cell->live_bytes, cell->live_blocks, &of[HL_COST_LIVE_BYTES],
	         &of[HL_COST_LIVE_BLOCKS]);
	return costs;
}

struct hl_site hl_cells_site(const struct hl_cells *cells, size_t index)
{
	const struct hl_cell *cell = (const struct hl_cell *)cells->table.entries + index;
	struct hl_site site = { cell->subject, cells->scopes ? cells->scopes[index] : 0,
		                hl_cells_costs_now(cells, cell) };

	if (hl_cell_is_totals(cells, cell))
		return (struct hl_site){ 0 };
	set_peak(cells, cell, &site.costs);
	return site;
}
