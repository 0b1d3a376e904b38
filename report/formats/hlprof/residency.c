/* residency.c: picks the samples of what the resident set was made of, and reads what each cell had resident.
 */
#include "common/format/moment.h"
#include "report/formats/hlprof/reader.h"

#include <sys/param.h>

enum { ATTEMPTS = 5 };

/* In a sample that was being written, the parts do not add up to the RSS. */
static bool is_sound(const struct hl_residency *sample)
{
	const uint64_t parts[] = { sample->in_use_bytes, sample->header_bytes, sample->kept_bytes,
		                   sample->mapped_bytes, sample->file_bytes,   sample->own_bytes,
		                   sample->other_bytes };
	uint64_t left = sample->rss_bytes;

	for (size_t i = 0; i < HL_COUNT_OF(parts); i++)
		if (__builtin_sub_overflow(left, parts[i], &left))
			return false;
	return !left && sample->time_ns && sample->shared_bytes <= sample->file_bytes &&
	       (sample->time_ns | sample->rss_bytes | sample->heap_bytes) <= INT64_MAX;
}

static bool is_higher(const struct hl_residency *sample, const struct hl_residency *other)
{
	return sample->rss_bytes != other->rss_bytes ? sample->rss_bytes > other->rss_bytes
	                                             : sample->time_ns > other->time_ns;
}

/* A sample is left all zero if there is none. */
static void pick(const struct hl_chunk_file *file, struct hl_residency samples[HL_RESIDENCY_COUNT])
{
	const struct hl_residency *sample = file->tables[HL_CHUNK_RESIDENCY].entries;

	for (size_t i = 0; i < file->tables[HL_CHUNK_RESIDENCY].count; i++, sample++) {
		if (!is_sound(sample))
			continue;
		if (sample->time_ns > samples[HL_RESIDENCY_LATEST].time_ns)
			samples[HL_RESIDENCY_LATEST] = *sample;
		if (is_higher(sample, &samples[HL_RESIDENCY_HIGHEST]))
			samples[HL_RESIDENCY_HIGHEST] = *sample;
	}
}

static bool copy_rows(const struct hl_chunk_file *file, const struct hl_residency *sample,
                      struct hl_bytes *rows)
{
	const struct hl_entry_table *fragments = &file->tables[HL_CHUNK_FRAGMENTS];
	size_t fragments_left = hl_table_is_dense(fragments) ? fragments->count : 0;

	if (!hl_fragments_are_whole(file, sample->first_fragment, sample->checksum, &fragments_left))
		return false;
	for (uint32_t id = sample->first_fragment; id; id = hl_fragment_at(file, id)->next)
		if (hl_fragment_at(file, id)->size)
			hl_bytes_add(rows, hl_fragment_at(file, id)->bytes, hl_fragment_at(file, id)->size);
	return true;
}

/* It tries again because a running process may reach a new high meanwhile, and reuse the fragments. */
int hl_residency_read(struct hl_profile_reader *reader)
{
	reader->rss_rows.count = 0;
	reader->has_rss_rows = false;
	for (int attempt = 0; attempt < ATTEMPTS && !reader->has_rss_rows; attempt++) {
		struct hl_residency samples[HL_RESIDENCY_COUNT] = { 0 };
		int result = hl_chunks_read(&reader->file, HL_CHUNK_RESIDENCY);
		if (result < 0)
			return result;
		pick(&reader->file, samples);
		if (!samples[HL_RESIDENCY_HIGHEST].row_spaces)
			return 0;
		result = hl_chunks_read(&reader->file, HL_CHUNK_FRAGMENTS);
		if (result < 0)
			return result;
		reader->has_rss_rows =
			copy_rows(&reader->file, &samples[HL_RESIDENCY_HIGHEST], &reader->rss_rows);
	}
	return 0;
}

static int decode_rows(struct hl_profile_reader *reader)
{
	const uint8_t *at = reader->rss_rows.items, *end = at ? at + reader->rss_rows.count : NULL;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		reader->cells[space].at_rss =
			hl_alloc(reader->cells[space].table->count, sizeof(struct hl_cell_at_rss));
	for (uint64_t key = 0, step, live, absent; at != end;) {
		size_t index;
		if (!hl_varint_get(&at, end, &step) || !hl_varint_get(&at, end, &live) ||
		    !hl_varint_get(&at, end, &absent))
			return hl_chunks_damaged(&reader->file, "a sample of RSS ends within a number");
		key += step;
		uint64_t space = key >> 32;
		if (live > INT64_MAX || absent > live || space >= HL_SPACE_COUNT ||
		    !hl_table_find(reader->cells[space].table, (uint32_t)key, &index))
			return hl_chunks_damaged(&reader->file, "a sample of RSS has an impossible cell");
		reader->cells[space].at_rss[index] =
			(struct hl_cell_at_rss){ (int64_t)live, (int64_t)(live - absent) };
	}
	return 0;
}

int hl_residency_decode(struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	const struct hl_residency *highest = &data->residency[HL_RESIDENCY_HIGHEST];
	int64_t *exact = data->tables[HL_SPACE_HEAP]->exact.of;

	pick(&reader->file, data->residency);
	data->knows_shared_bytes =
		reader->file.tables[HL_CHUNK_RESIDENCY].stored_size > HL_SHORTEST_RESIDENCY;
	for (int i = 0; i < HL_RESIDENCY_COUNT; i++)
		data->residency[i].file_bytes -= data->residency[i].shared_bytes;
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (data->tables[space] && !(reader->has_rss_rows && highest->row_spaces & 1U << space))
			data->tables[space]->unknown |= HL_COSTS_AT_RSS;
	if (!reader->has_rss_rows)
		return 0;
	exact[HL_COST_RESIDENT_BYTES] = (int64_t)highest->in_use_bytes;
	exact[HL_COST_AT_RSS_BYTES] = (int64_t)highest->heap_bytes;
	return decode_rows(reader);
}

static uint32_t in_kib(uint64_t bytes)
{
	return (uint32_t)MIN(bytes / 1024, UINT32_MAX);
}

static uint32_t unseen_kib(const struct hl_residency *sample)
{
	enum { USUAL_STACKS_AND_GLOBALS = 4 << 20 };
	uint64_t other = sample->other_bytes - MIN(sample->other_bytes, (uint64_t)USUAL_STACKS_AND_GLOBALS);

	return in_kib(sample->mapped_bytes + other);
}

struct hl_rss_check hl_residency_check(const struct hl_chunk_file *file)
{
	struct hl_residency samples[HL_RESIDENCY_COUNT] = { 0 };
	const struct hl_residency *highest = &samples[HL_RESIDENCY_HIGHEST],
				  *latest = &samples[HL_RESIDENCY_LATEST];

	pick(file, samples);
	return (struct hl_rss_check){ .hwm_kib = in_kib(highest->rss_bytes),
		                      .peak_rss_kib = in_kib(highest->rss_bytes - highest->own_bytes),
		                      .most_unseen_kib = MAX(unseen_kib(highest), unseen_kib(latest)),
		                      .last_unseen_kib = unseen_kib(latest) };
}
