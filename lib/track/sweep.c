#include "track/sweep.h"

#include "base/lock.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "track/leaves.h"
#include "track/shadow.h"

#include <linux/futex.h>

enum {
	CHECK_NS = 100000000,
	RETRY_NS = 1000000,
	LEAST_STEP = 4 << 10,
	LEAST_TABLE = 512 << 10, /* a smaller table is left alone */
	NS_PER_BYTE = 40,        /* the pause that a byte of table earns: 200 times what it takes to sweep */
	FREE_SWEEPS = 8,         /* sweeps that need no pause: enough to tear a heap down */
	MOST_COUNTS_PER_CALL = 3,
};

static struct sweep {
	/* A thread checks whether to sweep when its own live bytes have moved by `step`, when the table has
	 * grown to `due_table`, or at `due_ns`. */
	int64_t step;
	size_t due_table;
	uint64_t due_ns;

	struct hl_lock lock HL_CACHE_LINE;
	bool has_retired;
	bool is_in_proportion; /* the table was small for RSS, when RSS was last read */
	int64_t highest_heap;  /* since the last sweep */
	size_t table_after_sweep, largest_table;
	uint64_t paid_ns; /* when the pauses that the sweeps so far have earned will be over */
} sweep;

void hl_sweep_reset(void)
{
	sweep = (struct sweep){ 0 };
}

/* The table takes an eighth of the heap's pages. So if the heap is resident, the table is under an eighth of
 * RSS. */
void hl_sweep_note_rss(int64_t rss_bytes)
{
	HL_STORE(sweep.is_in_proportion, (int64_t)HL_LOAD(hl_leaves_bytes) <= rss_bytes / 8);
}

static bool is_worthwhile(int64_t heap, size_t table, uint64_t now_ns)
{
	bool is_in_proportion = HL_LOAD(sweep.is_in_proportion);

	/* Adding so many leaves has cost more than this sweep will. */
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

/* The thread may end and its TLS be unmapped at any time, so the kernel reads it: this futex request compares
 * the lower half of the hook guard, and wakes nobody. */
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
static void check(const struct hl_thread *thread)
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
	HL_STORE(sweep.due_ns, thread->tick_ns + (sweep.has_retired ? RETRY_NS : CHECK_NS));
}

void hl_sweep_if_due(struct hl_thread *thread)
{
	if (HL_LIKELY(HL_LOAD(hl_leaves_bytes) < LEAST_TABLE))
		return;
	int64_t moved = thread->live - thread->live_at_sweep;
	if (HL_MAX(moved, -moved) < HL_LOAD(sweep.step) && thread->tick_ns < HL_LOAD(sweep.due_ns) &&
	    HL_LOAD(hl_leaves_bytes) < HL_LOAD(sweep.due_table))
		return;
	if (!hl_try_lock(&sweep.lock))
		return;
	thread->live_at_sweep = thread->live;
	check(thread);
	hl_unlock(&sweep.lock);
}
