#include "report/formats/hlprof/cells.h"

#include <string.h>

enum { ATTEMPTS = 3 };

/* A cell with an older epoch has not changed since the peak. */
static void fill_in_peaks(struct hl_table *table, uint64_t peak_epoch)
{
	struct hl_cell *cell = table->entries;

	for (size_t i = 0; i < table->count; i++, cell++) {
		if (cell->epoch != (uint32_t)peak_epoch) {
			cell->peak_bytes = cell->live_bytes;
			cell->peak_blocks = cell->live_blocks;
		}
	}
}

void hl_cell_add(struct hl_cell *sum, const struct hl_cell *cell)
{
	sum->allocs += cell->allocs;
	sum->allocated_bytes += cell->allocated_bytes;
	sum->requested_bytes += cell->requested_bytes;
	sum->temporary += cell->temporary;
	sum->live_bytes += cell->live_bytes;
	sum->live_blocks += cell->live_blocks;
	sum->peak_bytes += cell->peak_bytes;
	sum->peak_blocks += cell->peak_blocks;
}

static int add_remotes(const struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	struct hl_cell *own = cells->table.entries, *remote = remotes->entries;

	fill_in_peaks(&cells->table, cells->header.peak_epoch);
	fill_in_peaks(remotes, cells->header.peak_epoch);
	for (size_t i = 0; i < remotes->count; i++) {
		if (!remote[i].subject && !remote[i].live_bytes)
			continue;
		size_t index;
		if (hl_table_find(&cells->table, remote[i].subject, &index))
			hl_cell_add(&own[index], &remote[i]);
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
	int result = hl_chunks_read(file, HL_CHUNK_REMOTES, sizeof(struct hl_cell), remotes);
	cells->frees_moved =
		result == 0 && (remotes->count != earlier.count ||
	                        (earlier.count && memcmp(remotes->entries, earlier.entries,
	                                                 earlier.count * sizeof(struct hl_cell)) != 0));
	hl_table_free(&earlier);
	return result;
}

static int read_once(struct hl_chunk_file *file, struct hl_cells *cells, struct hl_table *remotes)
{
	int result = hl_chunks_read(file, HL_CHUNK_REMOTES, sizeof(struct hl_cell), remotes);

	cells->frees_moved = false;
	if (result == 0)
		result = hl_chunks_read(file, HL_CHUNK_CELLS, sizeof(struct hl_cell), &cells->table);
	if (result == 0 && file->header.state == HL_STATE_STARTED)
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
		cells->peak_moved = file->header.peak_epoch != before.peak_epoch;
		if (!cells->peak_moved && !cells->frees_moved && file->header.state == before.state)
			break;
	}
	return result;
}

bool hl_cell_is_possible(const struct hl_cell *cell)
{
	return (cell->allocs | cell->allocated_bytes | cell->requested_bytes | cell->temporary) <= INT64_MAX;
}

static void set_held(const struct hl_cells *cells, uint64_t raw_bytes, uint32_t raw_blocks, int64_t *bytes,
                     int64_t *blocks)
{
	/* Frees that could not be charged to their own cell are a debt, which the totals need. Any other
	 * negative figure is a call that was half counted. */
	int64_t lowest = cells->header.losses & HL_LOSS_FREES ? -INT64_MAX : 0;

	*bytes = (int64_t)raw_bytes < lowest ? lowest : (int64_t)raw_bytes;
	/* The top bit of the count is a sign, unless there are bytes enough for that many blocks. */
	*blocks = *bytes >= raw_blocks ? (int64_t)raw_blocks : (int64_t)(int32_t)raw_blocks;
	if (*blocks < lowest)
		*blocks = lowest;
}

static void set_peak(const struct hl_cells *cells, const struct hl_cell *cell, struct hl_costs *costs)
{
	set_held(cells, cells->at_peak ? cell->live_bytes : cell->peak_bytes,
	         cells->at_peak ? cell->live_blocks : cell->peak_blocks, &costs->of[HL_COST_PEAK_BYTES],
	         &costs->of[HL_COST_PEAK_BLOCKS]);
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
			hl_cell_add(&exact, cell);
		struct hl_site site = hl_cells_site(cells, i);
		hl_costs_add(&cells->total, &site.costs);
	}
	if (cells->header.flags & HL_FLAG_SAMPLED) {
		if (!hl_cell_is_possible(&exact))
			return hl_chunks_damaged(file, "a cell has an impossible count");
		cells->total = hl_cells_costs_now(cells, &exact);
	}
	int64_t live = cells->total.of[HL_COST_LEAKED_BYTES];
	cells->at_peak = live > 0 && (uint64_t)live > cells->header.peak_bytes;
	if (cells->header.flags & HL_FLAG_SAMPLED)
		set_peak(cells, &exact, &cells->total);
	return 0;
}

int hl_cells_read(struct hl_chunk_file *file, struct hl_cells *cells)
{
	struct hl_table remotes = { 0 };
	int result = read_steady(file, cells, &remotes);

	cells->at_peak = false;
	if (result == 0)
		result = add_remotes(file, cells, &remotes);
	if (result == 0)
		result = add_up(file, cells);
	hl_table_free(&remotes);
	return result;
}

int hl_cells_read_mappings(struct hl_chunk_file *file, struct hl_cells *cells)
{
	int result = hl_chunks_refresh(file);

	for (int attempt = 0; result == 0 && attempt < ATTEMPTS && (!attempt || cells->peak_moved);
	     attempt++) {
		uint32_t epoch = file->header.mapped_epoch;
		result = hl_chunks_read(file, HL_CHUNK_MAPPINGS, sizeof(struct hl_cell), &cells->table);
		if (result == 0)
			result = hl_chunks_refresh(file);
		cells->peak_moved = file->header.mapped_epoch != epoch;
	}
	cells->header = file->header;
	cells->header.peak_bytes = file->header.mapped_peak_bytes;
	cells->header.peak_epoch = file->header.mapped_epoch;
	cells->header.losses = 0;
	cells->header.flags &= ~(uint32_t)HL_FLAG_SAMPLED;
	cells->at_peak = false;
	fill_in_peaks(&cells->table, cells->header.peak_epoch);
	return result < 0 ? result : add_up(file, cells);
}

struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell)
{
	struct hl_costs costs = { 0 };
	int64_t *of = costs.of;

	of[HL_COST_ALLOCS] = (int64_t)cell->allocs;
	of[HL_COST_ALLOCATED_BYTES] = (int64_t)cell->allocated_bytes;
	of[HL_COST_REQUESTED_BYTES] = (int64_t)cell->requested_bytes;
	of[HL_COST_TEMPORARY] = (int64_t)cell->temporary;
	set_held(cells, cell->live_bytes, cell->live_blocks, &of[HL_COST_LEAKED_BYTES],
	         &of[HL_COST_LEAKED_BLOCKS]);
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
