#include "track/points.h"

#include "base/settings.h"
#include "store/chunks.h"

#include <string.h>

enum { FIRST_POINTS = 32 };

static struct series {
	struct hl_chunk *chunk;
	uint64_t step;
} series;

bool hl_points_count_calls(void)
{
	return HL_SETTING(TIME_LINEAR_INDEX) && HL_SETTING(TIME_ENABLED);
}

uint64_t hl_points_position(const struct hl_point *point)
{
	return hl_points_count_calls() ? point->allocs + point->frees : point->time_ns;
}

static struct hl_chunk *add_chunk(uint32_t capacity)
{
	struct hl_chunk model = { .type = HL_CHUNK_TIMELINE,
		                  .entry_size = sizeof(struct hl_point),
		                  .first_id = 1 };
	uint32_t points = (uint32_t)HL_MIN(capacity, HL_SETTING(TIME_POINTS));

	return hl_chunk_add(model, points, points);
}

void hl_points_reset(uint64_t first_step)
{
	series = (struct series){ HL_SETTING(TIME_ENABLED) ? add_chunk(FIRST_POINTS) : NULL, first_step };
}

bool hl_points_are_kept(void)
{
	return series.chunk;
}

uint64_t hl_points_step(void)
{
	return series.step;
}

/* Moves the points to a larger chunk. While both have them, a reader skips the second copy. */
static bool enlarge(void)
{
	struct hl_chunk *old = series.chunk;

	if (old->count == HL_SETTING(TIME_POINTS) || !hl_lock(&hl_storage_lock))
		return false;
	struct hl_chunk *chunk = add_chunk(old->count * 4);
	if (chunk) {
		memcpy(hl_chunk_entries(chunk), hl_chunk_entries(old), old->count * sizeof(struct hl_point));
		HL_PUBLISH(chunk->count, old->count);
		HL_PUBLISH(old->count, 0);
		series.chunk = chunk;
	}
	hl_unlock(&hl_storage_lock);
	return chunk;
}

/* Until its time is stored, a reader skips the point or takes it for the older one that it was. */
static void store_point(struct hl_point *place, struct hl_point point)
{
	uint64_t time_ns = point.time_ns;

	point.time_ns = place->time_ns;
	*place = point;
	HL_PUBLISH(place->time_ns, time_ns);
}

static struct hl_point merge(const struct hl_point *earlier, struct hl_point later)
{
	later.heap_max_bytes = HL_MAX(later.heap_max_bytes, earlier->heap_max_bytes);
	later.mapped_max_bytes = HL_MAX(later.mapped_max_bytes, earlier->mapped_max_bytes);
	later.rss_max_bytes = HL_MAX(later.rss_max_bytes, earlier->rss_max_bytes);
	later.virtual_max_bytes = HL_MAX(later.virtual_max_bytes, earlier->virtual_max_bytes);
	return later;
}

/* Doubles the step, and merges the points that now fall in one. */
static void coarsen(struct hl_chunk *chunk)
{
	struct hl_point *points = hl_chunk_entries(chunk);
	uint32_t last = 0;

	series.step *= 2;
	for (uint32_t i = 1; i < chunk->count; i++) {
		if (hl_points_position(&points[i]) / series.step ==
		    hl_points_position(&points[last]) / series.step)
			store_point(&points[last], merge(&points[last], points[i]));
		else
			store_point(&points[++last], points[i]);
	}
	HL_PUBLISH(chunk->count, last + 1);
}

void hl_points_add(struct hl_point point)
{
	while (series.chunk->count == hl_chunk_capacity(series.chunk) && !enlarge())
		coarsen(series.chunk);

	struct hl_chunk *chunk = series.chunk;
	store_point((struct hl_point *)hl_chunk_entries(chunk) + chunk->count, point);
	HL_PUBLISH(chunk->count, chunk->count + 1);
}

void hl_points_merge_into_last(struct hl_point point)
{
	struct hl_point *last = (struct hl_point *)hl_chunk_entries(series.chunk) + series.chunk->count - 1;

	store_point(last, merge(last, point));
}
