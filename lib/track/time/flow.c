#include "track/time/flow.h"

#include "base/map.h"
#include "base/memory.h"
#include "track/time/timeline.h"

static struct marks {
	struct hl_map by_thread;
	struct hl_lock lock;
} marks;

static struct hl_flow flow HL_CACHE_LINE;

void hl_flow_reset(void)
{
	marks = (struct marks){ .by_thread = HL_MAP(HL_MAP_SHARED) };
	flow = (struct hl_flow){ 0 };
}

struct hl_flow_mark *hl_flow_mark_of(const struct hl_thread *thread)
{
	uint64_t key = hl_map_key((uintptr_t)thread);

	key ^= key >> 12;
	struct hl_flow_mark *mark = (struct hl_flow_mark *)hl_map_get(&marks.by_thread, key);
	if (mark || !hl_lock(&marks.lock))
		return mark;
	mark = hl_map_reserve(&marks.by_thread) ? hl_memory_take(sizeof *mark) : NULL;
	if (mark)
		hl_map_put(&marks.by_thread, key, (uintptr_t)mark);
	hl_unlock(&marks.lock);
	return mark;
}

void hl_flow_add(const struct hl_thread *thread, int64_t used)
{
	struct hl_flow_mark *mark = hl_flow_mark_of(thread);

	if (!mark)
		return;
	uint64_t calls = thread->allocs + thread->frees;
	int64_t moved = used - (int64_t)(calls - mark->calls) * HL_TICK_BYTES_PER_CALL;
	int64_t grown = thread->live - mark->live;

	mark->calls = calls;
	mark->live = thread->live;
	if (moved + grown > 0)
		HL_ATOMIC_ADD(flow.allocated, (moved + grown) / 2);
	if (moved - grown > 0)
		HL_ATOMIC_ADD(flow.freed, (moved - grown) / 2);
}

struct hl_flow hl_flow_sum(void)
{
	return (struct hl_flow){ HL_LOAD(flow.allocated), HL_LOAD(flow.freed) };
}
