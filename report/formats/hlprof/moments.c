#include "report/formats/hlprof/moments.h"

#include "common/format/moment.h"
#include "report/util/figures.h"

#include <sys/param.h>

enum { ATTEMPTS = 5 };

/* Of two for one time, the merged one comes first. */
static int by_time(const void *left, const void *right)
{
	const struct hl_moment_entry *a = left, *b = right;

	return a->time_ns != b->time_ns ? HL_COMPARE(a->time_ns, b->time_ns)
	                                : HL_COMPARE(a->base_ns, b->base_ns);
}

static const struct hl_fragment *piece_of(const struct hl_moments *moments, uint32_t id)
{
	return (const struct hl_fragment *)moments->pieces.entries + (id - 1);
}

/* No piece is in two moments, so `pieces_left` also ends a chain that is a loop. */
static bool is_whole(const struct hl_moments *moments, const struct hl_moment_entry *entry,
                     size_t *pieces_left)
{
	uint64_t checksum = 0;

	for (uint32_t id = entry->first_fragment; id; id = piece_of(moments, id)->next) {
		if (id > moments->pieces.count || !*pieces_left ||
		    piece_of(moments, id)->size > sizeof piece_of(moments, id)->bytes)
			return false;
		--*pieces_left;
		checksum = hl_fragment_checksum(checksum, piece_of(moments, id));
	}
	return checksum == entry->checksum && entry->field_count >= HL_MOMENT_FIELDS &&
	       entry->time_ns <= INT64_MAX;
}

static void keep_usable(struct hl_moments *moments)
{
	struct hl_moment_entry *entries = moments->entries.entries;
	size_t kept = 0, pieces_left = hl_table_is_dense(&moments->pieces) ? moments->pieces.count : 0;
	uint64_t reached_ns = 0;

	hl_sort(entries, moments->entries.count, sizeof *entries, by_time);
	moments->is_cut = false;
	for (size_t i = 0; i < moments->entries.count; i++) {
		if (entries[i].time_ns <= reached_ns)
			continue;
		moments->is_cut =
			entries[i].base_ns > reached_ns || !is_whole(moments, &entries[i], &pieces_left);
		if (moments->is_cut)
			continue;
		entries[i].since_ns = MIN(MAX(entries[i].since_ns, reached_ns), entries[i].time_ns);
		reached_ns = entries[i].time_ns;
		entries[kept++] = entries[i];
	}
	moments->entries.count = kept;
}

/* A running process may merge two moments meanwhile, and use their pieces again. */
int hl_moments_read(struct hl_chunk_file *file, struct hl_moments *moments)
{
	for (int attempt = 1;; attempt++) {
		int result = hl_chunks_read(file, HL_CHUNK_MOMENTS, sizeof(struct hl_moment_entry),
		                            &moments->entries);
		if (result == 0)
			result = hl_chunks_read(file, HL_CHUNK_FRAGMENTS, sizeof(struct hl_fragment),
			                        &moments->pieces);
		if (result < 0)
			return result;
		keep_usable(moments);
		if (!moments->is_cut || attempt == ATTEMPTS)
			return 0;
	}
}

void hl_moments_free(struct hl_moments *moments)
{
	hl_table_free(&moments->entries);
	hl_table_free(&moments->pieces);
}

struct decoder {
	const struct hl_chunk_file *file;
	const struct hl_cells *cells;           /* by space */
	struct hl_costs *costs[HL_SPACE_COUNT]; /* of each cell, at the moment before */
	struct hl_set totals;                   /* of struct totals_cell */
	struct hl_cell exact;                   /* their sum */
	struct hl_history *history;
	uint64_t key;
};

/* As it was at the moment before. Only the sum of such cells has a meaning. */
struct totals_cell {
	size_t index;
	struct hl_cell cell;
};

static int change_totals(struct decoder *decoder, size_t index, const struct hl_cell *now)
{
	struct hl_cell *before = &((struct totals_cell *)hl_set_entry(&decoder->totals, &index))->cell;

#define ADD_CHANGE(counter) decoder->exact.counter += now->counter - before->counter;
	HL_CELL_COUNTERS(ADD_CHANGE)
	*before = *now;
	return hl_cell_is_possible(&decoder->exact)
	               ? 0
	               : hl_chunks_damaged(decoder->file, "a moment has an impossible cell");
}

static int add_change(struct decoder *decoder, const uint64_t *fields)
{
	uint64_t space = decoder->key >> 32;
	size_t index;
	bool exists = space < HL_SPACE_COUNT &&
	              hl_table_find(&decoder->cells[space].table, (uint32_t)decoder->key, &index);
	struct hl_cell cell = hl_moment_cell_of(fields);

	if (!exists || !hl_cell_is_possible(&cell))
		return hl_chunks_damaged(decoder->file, "a moment has an impossible cell");
	if (decoder->history->changes.count == HL_CHANGE_LIMIT)
		return HL_FAIL(decoder->file->error, -EFBIG,
		               "%s has more than %s changes in its moments, which is the limit",
		               decoder->file->path, hl_count(HL_CHANGE_LIMIT).text);
	const struct hl_cells *cells = &decoder->cells[space];
	if (hl_cell_is_totals(cells, (const struct hl_cell *)cells->table.entries + index))
		return change_totals(decoder, index, &cell);
	struct hl_costs now = hl_cells_costs_now(cells, &cell), *before = &decoder->costs[space][index];
	struct hl_change change = { hl_cells_site(cells, index), .space = (uint8_t)space };
	change.site.costs = now;
	hl_costs_subtract(&change.site.costs, before);
	*before = now;
	if (!hl_costs_are_zero(&change.site.costs))
		HL_PUSH(decoder->history->changes, change);
	return 0;
}

static int decode_piece(struct decoder *decoder, const struct hl_fragment *piece, uint32_t field_count)
{
	const uint8_t *at = piece->bytes, *end = at + piece->size;
	int result = 0;

	while (result == 0 && at < end) {
		uint64_t fields[HL_MOMENT_FIELDS + 1] = { 0 }; /* the last takes those of a later writer */
		uint64_t step;
		bool is_read = hl_varint_get(&at, end, &step);
		for (uint32_t i = 0; is_read && i < field_count; i++)
			is_read = hl_varint_get(&at, end, &fields[MIN(i, (uint32_t)HL_MOMENT_FIELDS)]);
		decoder->key += step;
		result = is_read ? add_change(decoder, fields)
		                 : hl_chunks_damaged(decoder->file, "a moment ends within a number");
	}
	return result;
}

int hl_moments_decode(const struct hl_chunk_file *file, const struct hl_moments *moments,
                      const struct hl_cells cells[HL_SPACE_COUNT], struct hl_history *history)
{
	const struct hl_moment_entry *entry = moments->entries.entries;
	const struct hl_cells *heap = &cells[HL_SPACE_HEAP];
	struct decoder decoder = {
		.file = file,
		.cells = cells,
		.totals = HL_SET(size_t, struct totals_cell),
		.history = history,
	};
	int result = 0;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		decoder.costs[space] = hl_alloc(cells[space].table.count, sizeof(struct hl_costs));
	for (size_t i = 0; result == 0 && i < moments->entries.count; i++, entry++) {
		decoder.key = 0;
		for (uint32_t id = entry->first_fragment; result == 0 && id; id = piece_of(moments, id)->next)
			result = decode_piece(&decoder, piece_of(moments, id), entry->field_count);
		HL_PUSH(history->moments, { entry->time_ns, entry->since_ns, history->changes.count,
		                            hl_cells_costs_now(heap, &decoder.exact) });
	}
	history->is_cut = moments->is_cut;
	history->quiet_since_ns = heap->header.quiet_since_ns;
	hl_set_clear(&decoder.totals);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		free(decoder.costs[space]);
	return result;
}
