#include "track/peak.h"

#include "base/clock.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "store/chunks.h"

enum { PEAK_PER_SLACK = 4096, PEAK_PER_STAMP = 256 };

struct hl_peak hl_peak HL_CACHE_LINE;

static struct peak_state {
	struct hl_lock lock;
	bool has_cells;
	int64_t (*on_growth)(int64_t peak_bytes);
	int64_t growth_mark;
	int64_t stamp_again_bytes;
	uint64_t stamp_tick;
} state HL_CACHE_LINE;

static struct headroom {
	int64_t spare, share;
	uint64_t round;
} headroom HL_CACHE_LINE;

void hl_peak_reset(bool has_cells, int64_t (*on_growth)(int64_t peak_bytes), int64_t first_mark)
{
	state = (struct peak_state){ .has_cells = has_cells,
		                     .on_growth = on_growth,
		                     .growth_mark = first_mark };
	headroom = (struct headroom){ 0 };
	/* A new cell has epoch 0 and is empty, which is also what it held at any earlier peak. */
	hl_peak = (struct hl_peak){ 0 };
}

/* A growing heap has a new peak at every call, so the exact clock is read only when that can matter. */
static void stamp_time(int64_t bytes)
{
	uint64_t tick = hl_clock_coarse();

	if (tick == state.stamp_tick && bytes < state.stamp_again_bytes)
		return;
	state.stamp_tick = tick;
	state.stamp_again_bytes = bytes + bytes / PEAK_PER_STAMP;
	HL_NOTE(peak_time_ns, hl_clock_ns());
}

HL_INLINE void raise_to(int64_t bytes)
{
	uint32_t epoch = hl_peak.epoch + 1;

	/* One store, so that a kill cannot separate the peak from its epoch. */
	*(volatile hl_pair *)&hl_header->peak_bytes = (hl_pair){ (uint64_t)bytes, epoch };
	HL_STORE(hl_peak.epoch, epoch);
	HL_STORE(hl_peak.bytes, bytes);
	HL_PUBLISH(hl_peak.is_frozen, false);
	stamp_time(bytes);
	if (HL_UNLIKELY(bytes >= state.growth_mark)) {
		state.growth_mark = INT64_MAX;
		state.growth_mark = state.on_growth(bytes);
	}
}

static bool take_headroom(struct hl_thread *thread)
{
	uint64_t round = HL_ACQUIRE(headroom.round);
	int64_t needed = thread->live - HL_LOAD(thread->limit), spare = HL_LOAD(headroom.spare), taken;

	if (needed <= 0)
		return true;
	do {
		if (spare < needed)
			return false;
		taken = HL_MIN(spare, needed + HL_LOAD(headroom.share));
	} while (!__atomic_compare_exchange_n(&headroom.spare, &spare, spare - taken, true, __ATOMIC_SEQ_CST,
	                                      __ATOMIC_RELAXED));
	__atomic_add_fetch(&thread->limit, taken, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&headroom.round, __ATOMIC_SEQ_CST) == round)
		return true;
	/* A recount came in between, and missed this headroom. A limit below `live` forces another
	 * recount. */
	HL_STORE(thread->limit, thread->live - needed);
	return false;
}

/* Waits for the thread's update to end, in case the thread was only preempted. If a signal handler has
 * stopped the thread, this gives up, and does not wait again until the thread has made another call. */
static void await_update(struct hl_thread *thread)
{
	enum { SPINS = 2000, PATIENCE_NS = 200000000 };
	uint64_t deadline_ns = 0;

	for (int turn = 0; HL_ACQUIRE(thread->is_updating) && thread->tls != &hl_tls; turn++) {
		uint64_t calls = HL_LOAD(thread->allocs) + HL_LOAD(thread->frees) + 1;
		if (turn < SPINS)
			continue;
		if (turn == SPINS)
			deadline_ns = hl_clock_ns() + PATIENCE_NS;
		if (calls == thread->stopped_at_calls || hl_clock_ns() > deadline_ns) {
			thread->stopped_at_calls = calls;
			return;
		}
		HL_SYS(SYS_sched_yield);
	}
}

/* Stops all changes to cells, and returns the heap that the cells then add up to. */
static int64_t freeze(void)
{
	int64_t total = 0;

	__atomic_store_n(&hl_peak.is_frozen, true, __ATOMIC_SEQ_CST);
	for (struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread; thread = thread->next)
		await_update(thread);
	/* A thread sets is_updating with no fence. By the second pass, that store is visible. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread; thread = thread->next) {
		await_update(thread);
		total += HL_LOAD(thread->live);
	}
	return total;
}

bool hl_peak_freeze(void)
{
	if (!hl_lock(&state.lock))
		return false;
	freeze();
	return true;
}

void hl_peak_thaw(void)
{
	HL_PUBLISH(hl_peak.is_frozen, false);
	hl_unlock(&state.lock);
}

void hl_peak_wait_to_update(struct hl_thread *thread)
{
	bool is_locked = hl_lock(&state.lock);

	HL_STORE(thread->is_updating, true);
	if (is_locked)
		hl_unlock(&state.lock);
}

/* Holds the lock. */
static void recount(void)
{
	struct hl_thread *first = HL_ACQUIRE(hl_threads.first);
	int64_t count = HL_LOAD(hl_threads.count), total = 0, limits = 0;

	HL_STORE(headroom.spare, 0);
	__atomic_add_fetch(&headroom.round, 1, __ATOMIC_SEQ_CST);
	for (struct hl_thread *thread = first; thread; thread = thread->next) {
		thread->counted_live = HL_LOAD(thread->live);
		if (HL_LOAD(thread->limit) != thread->counted_live)
			HL_STORE(thread->limit, thread->counted_live);
	}
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	/* Threads are read one after another. Taking the lower of two readings keeps a block that one thread
	 * has freed meanwhile from adding to one that another has allocated since. */
	for (struct hl_thread *thread = first; thread; thread = thread->next) {
		int64_t live = HL_LOAD(thread->live);
		total += HL_MIN(live, thread->counted_live);
		limits += thread->counted_live;
	}
	if (total > hl_peak.bytes && state.has_cells && count > 1)
		total = freeze();
	if (total > hl_peak.bytes)
		raise_to(total);
	else if (hl_peak.is_frozen)
		HL_PUBLISH(hl_peak.is_frozen, false);

	int64_t spare = hl_peak.bytes + (count > 1 ? hl_peak.bytes / PEAK_PER_SLACK : 0) - limits;
	HL_STORE(headroom.share, count > 1 ? spare / (2 * count) : spare);
	HL_PUBLISH(headroom.spare, spare);
}

void hl_peak_recount(void)
{
	if (!hl_lock(&state.lock))
		return;
	recount();
	hl_unlock(&state.lock);
}

static HL_NOINLINE void exceeded_among_threads(struct hl_thread *thread)
{
	if (take_headroom(thread))
		return;
	uint64_t round = HL_LOAD(headroom.round);
	if (!hl_lock(&state.lock))
		return;
	/* The lock's last holder may have recounted, which refills the spare headroom. */
	if (round == headroom.round || !take_headroom(thread))
		recount();
	hl_unlock(&state.lock);
}

void hl_peak_exceeded(struct hl_thread *thread)
{
	if (!hl_is_single_threaded()) {
		exceeded_among_threads(thread);
		return;
	}
	int64_t others = hl_shared_thread.live;
	if (thread->live + others > hl_peak.bytes)
		raise_to(thread->live + others);
	thread->limit = hl_peak.bytes - others;
	headroom.spare = 0;
}
