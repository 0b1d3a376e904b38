#include "track/sweep.h"

#include "base/lock.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "track/shadow.h"

#include <linux/futex.h>

enum {
	LOOK_NS = 100000000,
	RETRY_NS = 1000000,
	LEAST_STEP = 4 << 10,
	NS_PER_BYTE = 40, /* sweeping a byte of the table takes about 1/200 of this */
	FREE_SWEEPS = 8,  /* of the largest table, before their cost counts: enough to tear a heap down */
	MOST_COUNTS_PER_CALL = 3,
};

static struct sweep {
	/* A thread looks at the whole heap when its own part has moved by a step, when the table has grown to
	 * this size, or when the time has come. */
	int64_t step;
	size_t due_table;
	uint64_t due_ns;

	struct hl_lock lock HL_CACHE_LINE;
	bool has_retired;
	bool is_in_proportion; /* to RSS, when that was last read */
	int64_t highest_heap;  /* since the last sweep */
	size_t table_after_sweep, largest_table;
	uint64_t paid_ns; /* the time by which the sweeps so far are affordable */
} sweep;

void hl_sweep_reset(void)
{
	sweep = (struct sweep){ 0 };
}

/* The table of a heap that is all resident is a ninth of RSS. */
void hl_sweep_note_rss(int64_t rss_bytes)
{
	HL_STORE(sweep.is_in_proportion, (int64_t)HL_LOAD(hl_leaves_bytes) <= rss_bytes / 8);
}

static bool is_worthwhile(int64_t heap, size_t table, uint64_t now_ns)
{
	bool is_in_proportion = HL_LOAD(sweep.is_in_proportion);

	/* The making of so many leaves has cost more than this sweep will. */
	if (!is_in_proportion && table > sweep.table_after_sweep / 4 * 5)
		return true;
	if (heap >= sweep.highest_heap / 8 * (is_in_proportion ? 2 : 7) ||
	    sweep.paid_ns > now_ns + FREE_SWEEPS * sweep.largest_table * NS_PER_BYTE)
		return false;
	sweep.paid_ns = HL_MAX(sweep.paid_ns, now_ns) + table * NS_PER_BYTE;
	return true;
}

static uint64_t calls_of(const struct hl_thread *thread)
{
	return HL_LOAD(thread->allocs) + HL_LOAD(thread->frees);
}

/* The thread may end, and its TLS go, at any instant. This request compares the lower half of the guard in
 * the kernel, and wakes nobody. */
static bool is_outside_hooks(const struct hl_thread *thread)
{
	const uint32_t *guard = (const uint32_t *)&HL_LOAD(thread->tls)->guard;

	guard += __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	return HL_SYS(SYS_futex, guard, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, guard + 1,
	              (uint32_t)(uintptr_t)thread) == 0 ||
	       hl_thread_has_ended(thread);
}

static void retire(void)
{
	sweep.has_retired = hl_shadow_retire();
	for (struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread->next; thread = thread->next)
		thread->awaited_calls = calls_of(thread) + MOST_COUNTS_PER_CALL + 1;
}

/* Whether each other thread has ended the call that it was in when the leaves were retired. */
static bool have_all_moved_on(const struct hl_thread *self)
{
	for (struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread->next; thread = thread->next) {
		if (thread != self && calls_of(thread) < thread->awaited_calls && !is_outside_hooks(thread))
			return false;
		thread->awaited_calls = 0;
	}
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return true;
}

/* Holds the lock. */
static void look(const struct hl_thread *thread)
{
	int64_t heap = hl_threads_sum().live;
	size_t table = HL_LOAD(hl_leaves_bytes);

	sweep.highest_heap = HL_MAX(sweep.highest_heap, heap);
	sweep.largest_table = HL_MAX(sweep.largest_table, table);
	if (!sweep.has_retired && is_worthwhile(heap, table, thread->tick_ns)) {
		sweep.highest_heap = heap;
		sweep.table_after_sweep = table;
		retire();
	}
	if (sweep.has_retired && have_all_moved_on(thread) && hl_shadow_remove_retired()) {
		sweep.has_retired = false;
		sweep.table_after_sweep = HL_LOAD(hl_leaves_bytes);
	}
	HL_STORE(sweep.step, HL_MAX(heap / 16 / HL_LOAD(hl_threads.count), LEAST_STEP));
	HL_STORE(sweep.due_table, HL_LOAD(hl_leaves_bytes) / 16 * 17);
	HL_STORE(sweep.due_ns, thread->tick_ns + (sweep.has_retired ? RETRY_NS : LOOK_NS));
}

void hl_sweep_consider(struct hl_thread *thread)
{
	int64_t moved = thread->live - thread->live_at_sweep;

	if (HL_MAX(moved, -moved) < HL_LOAD(sweep.step) && thread->tick_ns < HL_LOAD(sweep.due_ns) &&
	    HL_LOAD(hl_leaves_bytes) < HL_LOAD(sweep.due_table))
		return;
	if (!hl_try_lock(&sweep.lock))
		return;
	thread->live_at_sweep = thread->live;
	look(thread);
	hl_unlock(&sweep.lock);
}
