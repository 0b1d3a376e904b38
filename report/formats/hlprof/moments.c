/* moments.c: turns the moments of a profile into a history. */
#include "common/format/moment.h"
#include "report/formats/hlprof/reader.h"

#include <sys/param.h>

enum { ATTEMPTS = 5, CHANGE_LIMIT = 1 << 27 };

_Static_assert(HL_LARGEST_HISTORY / (1 + HL_FEWEST_MOMENT_FIELDS) <= CHANGE_LIMIT,
               "the library can write more");

/* Of two moments with one time, the one that resulted from a merge comes first. */
static int by_time(const void *left, const void *right)
{
	const struct hl_moment_entry *a = left, *b = right;

	return a->time_ns != b->time_ns ? HL_COMPARE(a->time_ns, b->time_ns)
	                                : HL_COMPARE(a->base_ns, b->base_ns);
}

const struct hl_fragment *hl_fragment_at(const struct hl_chunk_file *file, uint32_t id)
{
	return (const struct hl_fragment *)file->tables[HL_CHUNK_FRAGMENTS].entries + (id - 1);
}

bool hl_fragments_are_whole(const struct hl_chunk_file *file, uint32_t first, uint64_t checksum,
                            size_t *fragments_left)
{
	uint64_t sum = 0;

	for (uint32_t id = first; id; id = hl_fragment_at(file, id)->next) {
		if (id > file->tables[HL_CHUNK_FRAGMENTS].count || !*fragments_left ||
		    hl_fragment_at(file, id)->size > sizeof hl_fragment_at(file, id)->bytes)
			return false;
		--*fragments_left;
		sum = hl_fragment_checksum(sum, hl_fragment_at(file, id));
	}
	return sum == checksum;
}

/* No fragment is in two moments, so `fragments_left` also ends a chain that is a loop. */
static bool is_whole(const struct hl_chunk_file *file, const struct hl_moment_entry *entry,
                     size_t *fragments_left)
{
	return hl_fragments_are_whole(file, entry->first_fragment, entry->checksum, fragments_left) &&
	       entry->field_count >= HL_FEWEST_MOMENT_FIELDS && entry->time_ns <= INT64_MAX;
}

/* Keeps, by time, the moments that are whole and that build on the one before. False if the last is not. */
static bool keep_usable(struct hl_chunk_file *file)
{
	struct hl_entry_table *moments = &file->tables[HL_CHUNK_MOMENTS],
			      *fragments = &file->tables[HL_CHUNK_FRAGMENTS];
	struct hl_moment_entry *entries = moments->entries;
	size_t kept = 0, fragments_left = hl_table_is_dense(fragments) ? fragments->count : 0;
	uint64_t reached_ns = 0;
	bool is_usable = true;

	hl_sort(entries, moments->count, sizeof *entries, by_time);
	for (size_t i = 0; i < moments->count; i++) {
		if (entries[i].time_ns <= reached_ns)
			continue;
		is_usable = entries[i].base_ns <= reached_ns && is_whole(file, &entries[i], &fragments_left);
		if (!is_usable)
			continue;
		entries[i].since_ns = MIN(MAX(entries[i].since_ns, reached_ns), entries[i].time_ns);
		reached_ns = entries[i].time_ns;
		entries[kept++] = entries[i];
	}
	moments->count = kept;
	return is_usable;
}

/* It tries again because a running process may merge two moments meanwhile, and reuse their fragments. */
int hl_moments_read(struct hl_profile_reader *reader)
{
	for (int attempt = 1;; attempt++) {
		int result = hl_chunks_read(&reader->file, HL_CHUNK_MOMENTS);
		if (result == 0)
			result = hl_chunks_read(&reader->file, HL_CHUNK_FRAGMENTS);
		if (result < 0)
			return result;
		reader->moments_are_cut = !keep_usable(&reader->file);
		if (!reader->moments_are_cut || attempt == ATTEMPTS)
			return 0;
	}
}

struct decoder {
	const struct hl_chunk_file *file;
	const struct hl_cells *cells;           /* by space */
	struct hl_costs *costs[HL_SPACE_COUNT]; /* of each cell, at the moment before */
	struct hl_set totals;                   /* of struct totals_cell */
	struct hl_cell exact;                   /* their sum */
	struct hl_history *history;
	uint64_t key; /* of the cell at hand: its space << 32 | its id */
};

/* A cell of exact totals, as it was at the moment before. Only the sum of such cells has a meaning. */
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
	              hl_table_find(decoder->cells[space].table, (uint32_t)decoder->key, &index);
	struct hl_cell cell = hl_moment_cell_of(fields);

	if (!exists || !hl_cell_is_possible(&cell))
		return hl_chunks_damaged(decoder->file, "a moment has an impossible cell");
	if (decoder->history->changes.count == CHANGE_LIMIT)
		return HL_FAIL(decoder->file->error, -EFBIG,
		               "%s has more than %s changes in its moments, which is the limit",
		               decoder->file->path, hl_count(CHANGE_LIMIT).text);
	const struct hl_cells *cells = &decoder->cells[space];
	if (hl_cell_is_totals(cells, (const struct hl_cell *)cells->table->entries + index))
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

static int decode_fragment(struct decoder *decoder, const struct hl_fragment *fragment, uint32_t field_count)
{
	const uint8_t *at = fragment->bytes, *end = at + fragment->size;
	int result = 0;

	while (result == 0 && at < end) {
		/* The last element takes the fields that a later writer adds. */
		uint64_t fields[HL_MOMENT_FIELDS + 1] = { 0 };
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

int hl_moments_decode(const struct hl_profile_reader *reader, struct hl_history *history)
{
	const struct hl_chunk_file *file = &reader->file;
	const struct hl_moment_entry *entry = file->tables[HL_CHUNK_MOMENTS].entries;
	const struct hl_cells *heap = &reader->cells[HL_SPACE_HEAP];
	struct decoder decoder = {
		.file = file,
		.cells = reader->cells,
		.totals = HL_SET(size_t, struct totals_cell),
		.history = history,
	};
	int result = 0;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		decoder.costs[space] = hl_alloc(reader->cells[space].table->count, sizeof(struct hl_costs));
	for (size_t i = 0; result == 0 && i < file->tables[HL_CHUNK_MOMENTS].count; i++, entry++) {
		decoder.key = 0;
		for (uint32_t id = entry->first_fragment; result == 0 && id;
		     id = hl_fragment_at(file, id)->next)
			result = decode_fragment(&decoder, hl_fragment_at(file, id), entry->field_count);
		HL_PUSH(history->moments, { entry->time_ns, entry->since_ns, history->changes.count,
		                            hl_cells_costs_now(heap, &decoder.exact) });
	}
	history->is_cut = reader->moments_are_cut;
	history->quiet_since_ns = heap->header.quiet_since_ns;
	hl_set_clear(&decoder.totals);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		free(decoder.costs[space]);
	return result;
}
