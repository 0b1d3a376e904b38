#include "report/read/residency.h"

/* One that was being written does not add up. */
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

void hl_residency_pick(const struct hl_table *table, struct hl_residency samples[HL_RESIDENCY_COUNT])
{
	const struct hl_residency *sample = table->entries;

	for (size_t i = 0; i < table->count; i++, sample++) {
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
