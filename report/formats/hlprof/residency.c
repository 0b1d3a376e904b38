/* residency.c: picks the samples of what the resident set was made of. */
#include "report/formats/hlprof/reader.h"

#include <sys/param.h>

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
	return !left && sample->time_ns &&
	       (sample->time_ns | sample->rss_bytes | sample->heap_bytes) <= INT64_MAX;
}

void hl_residency_pick(const struct hl_chunk_file *file, struct hl_residency samples[HL_RESIDENCY_COUNT])
{
	const struct hl_residency *sample = file->tables[HL_CHUNK_RESIDENCY].entries;

	for (size_t i = 0; i < file->tables[HL_CHUNK_RESIDENCY].count; i++, sample++) {
		if (!is_sound(sample))
			continue;
		if (sample->time_ns > samples[HL_RESIDENCY_LATEST].time_ns)
			samples[HL_RESIDENCY_LATEST] = *sample;
		if (sample->rss_bytes > samples[HL_RESIDENCY_HIGHEST].rss_bytes)
			samples[HL_RESIDENCY_HIGHEST] = *sample;
	}
	if (samples[HL_RESIDENCY_LATEST].rss_bytes == samples[HL_RESIDENCY_HIGHEST].rss_bytes)
		samples[HL_RESIDENCY_HIGHEST] = samples[HL_RESIDENCY_LATEST];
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

	hl_residency_pick(file, samples);
	return (struct hl_rss_check){ .hwm_kib = in_kib(highest->rss_bytes),
		                      .peak_rss_kib = in_kib(highest->rss_bytes - highest->own_bytes),
		                      .most_unseen_kib = MAX(unseen_kib(highest), unseen_kib(latest)),
		                      .last_unseen_kib = unseen_kib(latest) };
}
