#include "track/time/points.h"

#include "base/settings.h"
#include "store/chunks.h"

#include <string.h>

enum { FIRST_POINTS = 32 };

static struct point_series {
	struct hl_chunk *chunk;
	uint32_t count, capacity; /* of points in it */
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

	return hl_chunk_add(model, points, points, &series.capacity);
}

void hl_points_reset(uint64_t first_step)
{
	series = (struct point_series){ .step = first_step };
	if (HL_SETTING(TIME_ENABLED))
		series.chunk = add_chunk(FIRST_POINTS);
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

	if (series.count == HL_SETTING(TIME_POINTS) || !hl_lock(&hl_storage_lock))
		return false;
	struct hl_chunk *chunk = add_chunk(series.count * 4);
	if (chunk) {
		memcpy(hl_chunk_entries(chunk), hl_chunk_entries(old),
		       series.count * sizeof(struct hl_point));
		HL_PUBLISH(chunk->count, series.count);
		HL_PUBLISH(old->count, 0);
		series.chunk = chunk;
	}
	hl_unlock(&hl_storage_lock);
	return chunk;
}

/* The time is stored last. Until then, a reader skips the point or takes it for the one that it
 * overwrites. */
static void store_point(struct hl_point *slot, struct hl_point point)
{
	uint64_t time_ns = point.time_ns;

	point.time_ns = slot->time_ns;
	*slot = point;
	HL_PUBLISH(slot->time_ns, time_ns);
}

static struct hl_point merge(const struct hl_point *earlier, struct hl_point later)
{
	later.heap_max_bytes = HL_MAX(later.heap_max_bytes, earlier->heap_max_bytes);
	later.mapped_max_bytes = HL_MAX(later.mapped_max_bytes, earlier->mapped_max_bytes);
	later.rss_max_bytes = HL_MAX(later.rss_max_bytes, earlier->rss_max_bytes);
	later.virtual_max_bytes = HL_MAX(later.virtual_max_bytes, earlier->virtual_max_bytes);
	return later;
}

/* In a damaged profile a point may lie past `end`, and no step would then merge it. */
static uint64_t step_of(const struct hl_point *point, uint64_t end)
{
	uint64_t position = hl_points_position(point);

	return HL_MIN(position, end) / series.step;
}

static void set_count(uint32_t count)
{
	series.count = count;
	HL_PUBLISH(series.chunk->count, count);
}

/* Doubles the step, and merges the points that now fall in one. */
static void coarsen(uint64_t end)
{
	struct hl_point *points = hl_chunk_entries(series.chunk);
	uint32_t last = 0;

	series.step *= 2;
	for (uint32_t i = 1; i < series.count; i++) {
		if (step_of(&points[i], end) == step_of(&points[last], end))
			store_point(&points[last], merge(&points[last], points[i]));
		else
			store_point(&points[++last], points[i]);
	}
	set_count(last + 1);
}

void hl_points_store(struct hl_point point, bool is_new)
{
	while (is_new && series.count == series.capacity && !enlarge())
		coarsen(hl_points_position(&point));
	struct hl_point *next = (struct hl_point *)hl_chunk_entries(series.chunk) + series.count;
	if (is_new) {
		store_point(next, point);
		set_count(series.count + 1);
	} else {
		store_point(next - 1, merge(next - 1, point));
	}
}
