#include "track/time/timeline.h"

#include "base/clock.h"
#include "base/mode.h"
#include "base/settings.h"
#include "store/profile_file.h"
#include "track/pages/looks.h"
#include "track/peak.h"
#include "track/spaces.h"
#include "track/time/moments.h"
#include "track/time/points.h"
#include "track/time/residency.h"

enum {
	FIRST_STEP_NS = 4000000,
	FIRST_STEP_CALLS = 4,
	SHORTEST_STEP_NS = 500000, /* so that a short run has points too */
	LONGEST_PAUSE_NS = 100000000,
	USAGE_NS = FIRST_STEP_NS / 2,
	THREADED_USAGE_NS = 250000000,
	/* Programs wipe their arguments early, so until then each tick checks them. */
	START_UP_NS = 1000000000,
	PEAK_PER_MOVE = 128,
	SETTLING_BYTES = 8 << 10,
	SMALLEST_SPIKE = 1 << 20,
	PAGES_PER_RISE = 8,
	PAGES_PER_SPIKE = 32,
};

static struct timeline {
	void (*on_damage)(void); /* NULL once it was called */
	uint64_t point_end;      /* where the last point's step ends, on the axis of points.h */
	uint64_t period_end_ns;  /* where the current step in time ends, whatever the axis */
	uint64_t usage_due_ns, quiet_since_ns;
	int64_t mapped_at_watch;
	int64_t last_peak, last_heap, point_highest;
	int64_t heap_at_usage;            /* when RSS was last read */
	int64_t at_spike[HL_SPACE_COUNT]; /* the highest size that was sampled before a large release */
} timeline;

struct hl_lock hl_timeline_lock;
struct hl_cumulative hl_cumulative HL_CACHE_LINE;
static uint64_t due_ns HL_CACHE_LINE;
static hl_timeline_watcher *watch;

void hl_timeline_reset(void (*on_damage)(void))
{
	hl_timeline_lock = (struct hl_lock){ 0 };
	timeline = (struct timeline){ .on_damage = on_damage };
	hl_points_reset(hl_points_count_calls() ? FIRST_STEP_CALLS : FIRST_STEP_NS);
	due_ns = 0;
	watch = NULL;
	hl_moments_reset();
	hl_residency_reset();
}

void hl_timeline_watch(hl_timeline_watcher *watcher)
{
	hl_cumulative = (struct hl_cumulative){ 0 };
	watch = watcher;
}

static uint64_t next_multiple(uint64_t value, uint64_t step)
{
	return (value / step + 1) * step;
}

static void read_usage(struct hl_point *point, enum hl_occasion occasion)
{
	struct hl_usage usage = hl_usage_read();

	hl_residency_consider(&usage, point->time_ns, occasion);
	point->rss_max_bytes = usage.rss_bytes;
	point->virtual_max_bytes = usage.virtual_bytes;
	hl_note_usage(&usage);
	timeline.heap_at_usage =
		HL_MAX(timeline.last_heap, hl_is_single_threaded() ? 0 : timeline.heap_at_usage);
	/* Reading /proc takes a descriptor, which another thread could notice. So with threads it is done
	 * rarely. */
	timeline.usage_due_ns = hl_is_single_threaded() ? next_multiple(point->time_ns, USAGE_NS)
	                                                : point->time_ns + THREADED_USAGE_NS;
}

/* A block is touched after its malloc, and a free is seen before it is done. So RSS is at its highest just as
 * the heap starts to fall. */
static bool is_top_of_spike(int64_t heap)
{
	return heap < timeline.last_heap &&
	       timeline.last_heap > timeline.heap_at_usage + timeline.heap_at_usage / 8 + SMALLEST_SPIKE;
}

static uint64_t end_of_period(uint64_t now_ns)
{
	uint64_t step_ns = hl_points_count_calls() ? HL_MAX(now_ns / HL_SETTING(TIME_POINTS), FIRST_STEP_NS)
	                                           : hl_points_step();

	if (step_ns == FIRST_STEP_NS)
		step_ns = HL_MIN(step_ns, HL_MAX(now_ns / 16, SHORTEST_STEP_NS));
	return next_multiple(now_ns, step_ns);
}

/* Holds the lock. Returns the time. */
static uint64_t sample(enum hl_occasion occasion)
{
	if (HL_ACQUIRE(hl_pages.is_active))
		hl_look_before_sample(occasion == HL_AT_END);

	uint64_t now_ns = hl_clock_ns();
	struct hl_counts counts = hl_threads_sum();
	int64_t peak = HL_LOAD(hl_peak.bytes), heap = HL_MAX(HL_MIN(counts.live, peak), 0);
	int64_t highest = peak != timeline.last_peak ? peak : HL_MAX(heap, timeline.last_heap);
	struct hl_point point = {
		.time_ns = now_ns,
		.heap_max_bytes = (uint64_t)highest,
		.heap_bytes = (uint64_t)heap,
		.mapped_max_bytes = hl_space_take_highest(HL_SPACE_MAPPINGS),
		.rss_max_bytes = -1,
		.virtual_max_bytes = -1,
		.allocs = counts.allocs,
		.frees = counts.frees,
	};
	bool is_new = hl_points_position(&point) >= timeline.point_end,
	     is_new_period = now_ns >= timeline.period_end_ns;

	/* A mismatch means that the file was overwritten, even if with an earlier copy of this very
	 * profile. */
	if (hl_header->quiet_since_ns != timeline.quiet_since_ns)
		hl_damage_give_up();
	if (occasion != HL_AT_END) {
		if (hl_moments_are_due(now_ns))
			hl_moments_take(timeline.quiet_since_ns, now_ns);
		hl_header->quiet_since_ns = timeline.quiet_since_ns = now_ns;
		if (is_top_of_spike(heap) || (heap < timeline.last_heap && hl_residency_has_new_peak(now_ns)))
			occasion = HL_AT_SPIKE;
	}
	if (occasion != HL_IN_PASSING ||
	    (hl_points_are_kept() && (is_new || is_new_period) && now_ns >= timeline.usage_due_ns))
		read_usage(&point, occasion);
	if (hl_points_are_kept())
		hl_points_store(point, is_new);
	if (is_new_period)
		timeline.period_end_ns = end_of_period(now_ns);
	if (is_new)
		HL_STORE(timeline.point_end,
		         hl_points_count_calls() ? next_multiple(hl_points_position(&point), hl_points_step())
		                                 : timeline.period_end_ns);
	HL_STORE(timeline.point_highest, is_new ? highest : HL_MAX(highest, timeline.point_highest));
	timeline.last_peak = peak;
	timeline.last_heap = heap;
	hl_header->elapsed_ns = now_ns;
	HL_STORE(due_ns, HL_MIN(timeline.period_end_ns, now_ns + LONGEST_PAUSE_NS));
	return now_ns;
}

static bool is_due(uint64_t now_ns)
{
	return now_ns >= HL_LOAD(due_ns) || hl_moments_are_due(now_ns);
}

/* Holds the lock, and releases it. */
static void sample_and_save(enum hl_occasion occasion)
{
	uint64_t now_ns = sample(occasion);

	hl_unlock(&hl_timeline_lock);
	hl_profile_follow_command();
	hl_profile_save_if_due(now_ns);
}

static bool has_moved(const struct hl_thread *thread)
{
	int64_t moved = thread->live - thread->sampled_live;
	int64_t step = HL_LOAD(hl_peak.bytes) / PEAK_PER_MOVE;

	moved = moved < 0 ? -moved : moved;
	return moved >= HL_TICK_BYTES / 2 && moved * HL_LOAD(hl_threads.count) >= step;
}

static bool is_new_high(const struct hl_thread *thread)
{
	return thread->live > thread->sampled_live && hl_threads_sum().live > HL_LOAD(timeline.point_highest);
}

/* Less a constant for each call, the countdown has used up the bytes allocated plus the bytes freed. The
 * change in live bytes is their difference. So both follow at no cost to the fast path. */
static void add_to_cumulative(struct hl_thread *thread)
{
	uint64_t calls = thread->allocs + thread->frees;
	int64_t sum = thread->tick_allowance - thread->countdown -
	              (int64_t)(calls - thread->summed_calls) * HL_TICK_BYTES_PER_CALL;
	int64_t difference = thread->live - thread->summed_live;

	thread->summed_calls = calls;
	thread->summed_live = thread->live;
	if (sum + difference > 0)
		HL_ATOMIC_ADD(hl_cumulative.allocated, (sum + difference) / 2);
	if (sum - difference > 0)
		HL_ATOMIC_ADD(hl_cumulative.freed, (sum - difference) / 2);
}

static void restart_countdown(struct hl_thread *thread, int64_t allowance)
{
	if (watch)
		add_to_cumulative(thread);
	thread->tick_allowance = thread->countdown = allowance;
}

static void shorten_countdown(struct hl_thread *thread, int64_t most)
{
	if (thread->countdown > most) {
		thread->tick_allowance -= thread->countdown - most;
		thread->countdown = most;
	}
}

void hl_timeline_hurry(struct hl_thread *thread)
{
	shorten_countdown(thread, 0);
}

/* Whether the calls have reached the next point. If not, the countdown ends there at the latest. */
static bool has_reached_point(struct hl_thread *thread)
{
	struct hl_counts counts = hl_threads_sum();
	int64_t left = (int64_t)(HL_LOAD(timeline.point_end) - counts.allocs - counts.frees);

	if (left > 0)
		shorten_countdown(thread, left * HL_TICK_BYTES_PER_CALL / HL_LOAD(hl_threads.count));
	return left <= 0;
}

static HL_COLD void report_damage(void)
{
	void (*on_damage)(void) = HL_LOAD(timeline.on_damage);

	if (on_damage && __atomic_exchange_n(&timeline.on_damage, NULL, __ATOMIC_RELAXED))
		on_damage();
}

/* RSS is read each time that the pages have grown by 1/`fraction` over their size at the last such reading. A
 * child of vfork would read its own. */
static void sample_if_pages_rose(int64_t fraction)
{
	int64_t before = HL_LOAD(timeline.at_spike[HL_SPACE_PAGES]), total = hl_space_bytes(HL_SPACE_PAGES);

	if (total > before + before / fraction + SMALLEST_SPIKE && hl_owns_memory() &&
	    hl_try_lock(&hl_timeline_lock)) {
		HL_STORE(timeline.at_spike[HL_SPACE_PAGES], total);
		sample_and_save(HL_AT_SPIKE);
	}
}

void hl_timeline_follow_pages(struct hl_thread *thread)
{
	uint64_t now_ns = hl_clock_ns();

	if (!hl_header_check())
		report_damage();
	sample_if_pages_rose(PAGES_PER_RISE);
	if ((!watch && !is_due(now_ns)) || !hl_owns_memory())
		return;
	if (is_due(now_ns) && hl_try_lock(&hl_timeline_lock))
		sample_and_save(HL_IN_PASSING);
	if (watch)
		shorten_countdown(thread, watch(thread, now_ns, 0));
}

void hl_timeline_before_pages_go(struct hl_thread *thread)
{
	sample_if_pages_rose(PAGES_PER_SPIKE);
	hl_timeline_follow_pages(thread);
}

void hl_timeline_tick(struct hl_thread *thread)
{
	if (!hl_header_check())
		report_damage();
	if (HL_UNLIKELY(HL_ACQUIRE(hl_pages.is_active))) {
		hl_look_in_slow_work(thread);
		sample_if_pages_rose(PAGES_PER_RISE);
	}

	uint64_t now_ns = hl_clock_ns();
	int64_t spent = thread->tick_allowance - thread->countdown, moved = thread->live - thread->tick_live;

	/* A thread that seldom allocates looks at the clock every time. */
	bool is_idle = now_ns - thread->tick_ns > HL_TICK_IDLE_NS;
	int64_t allowance =
		is_idle ? 0 : HL_MIN(4 * thread->tick_allowance + HL_TICK_BYTES_PER_CALL, HL_TICK_BYTES);
	/* A heap that is being built up or torn down often goes quiet next, so the next tick comes early. */
	restart_countdown(thread, moved > spent / 4 || -moved > spent / 4 ? HL_MIN(allowance, SETTLING_BYTES)
	                                                                  : allowance);
	thread->tick_live = thread->live;
	thread->tick_ns = now_ns;

	bool is_wanted =
		has_moved(thread) || is_due(now_ns) || (hl_points_count_calls() && has_reached_point(thread));
	/* Only a new high is worth waiting for the lock. */
	if (is_wanted &&
	    (hl_try_lock(&hl_timeline_lock) || (is_new_high(thread) && hl_lock(&hl_timeline_lock)))) {
		thread->sampled_live = thread->live;
		sample_and_save(HL_IN_PASSING);
		if (hl_points_count_calls())
			has_reached_point(thread);
	} else if (now_ns < START_UP_NS) {
		hl_profile_follow_command();
	}
	if (watch)
		shorten_countdown(thread, watch(thread, now_ns, 0));
	hl_locks_run_deferred();
}

static void sample_before_change(struct hl_thread *thread)
{
	/* The change may start a phase with few calls, so the next call ticks. */
	restart_countdown(thread, 0);
	if (is_due(hl_clock_ns()) && hl_try_lock(&hl_timeline_lock))
		sample_and_save(HL_IN_PASSING);
}

void hl_timeline_before_change(struct hl_thread *thread)
{
	sample_before_change(thread);
	/* No tick follows a mapping, and the program may make nothing else. */
	if (watch && __atomic_exchange_n(&timeline.mapped_at_watch, hl_space_bytes(HL_SPACE_MAPPINGS),
	                                 __ATOMIC_RELAXED) < hl_space_bytes(HL_SPACE_MAPPINGS))
		watch(thread, hl_clock_ns(), HL_IS_GROWING);
}

/* The live bytes of the space, or 0 if a release of this size cannot be from a spike. Adding up the threads'
 * heaps is costly, but the heap cannot be at a new high unless the peak is. */
static int64_t total_if_high(size_t size, enum hl_space space, int64_t last_spike)
{
	if (size < SMALLEST_SPIKE)
		return 0;
	if (space != HL_SPACE_HEAP)
		return hl_space_bytes(space);
	return HL_LOAD(hl_peak.bytes) > last_spike / 16 * 17 ? hl_threads_sum().live : 0;
}

/* Each new high of a space, or of RSS, gets one reading of RSS, just before its first large block is
 * released. */
void hl_timeline_before_release(struct hl_thread *thread, size_t size, enum hl_space space)
{
	int64_t before = HL_LOAD(timeline.at_spike[space]), total = total_if_high(size, space, before);

	if (watch) {
		restart_countdown(thread, 0);
		watch(thread, hl_clock_ns(), (int64_t)size);
	}
	bool is_high = size >= (size_t)total / 64 && total > before + before / 16;
	bool is_noted = size >= SMALLEST_SPIKE && space == HL_SPACE_HEAP;
	if (is_noted)
		hl_residency_note_release(thread, 0);
	/* A garbage collector unmaps while it has stopped the other threads, perhaps the lock's holder. */
	if ((is_high || (size >= SMALLEST_SPIKE && hl_residency_has_new_peak(hl_clock_ns()))) &&
	    (space == HL_SPACE_HEAP ? hl_lock : hl_try_lock)(&hl_timeline_lock)) {
		if (is_high)
			HL_STORE(timeline.at_spike[space], total);
		sample_and_save(HL_AT_SPIKE);
	} else {
		sample_before_change(thread);
	}
	if (is_noted)
		hl_residency_note_release(thread, size);
}

void hl_timeline_note_spike(void)
{
	if (hl_try_lock(&hl_timeline_lock))
		sample_and_save(HL_AT_SPIKE);
}

bool hl_timeline_finish(void)
{
	if (!hl_lock(&hl_timeline_lock))
		return false;
	sample(HL_AT_END);
	hl_unlock(&hl_timeline_lock);
	return true;
}
