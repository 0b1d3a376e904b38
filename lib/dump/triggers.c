#include "dump/triggers.h"

#include "base/clock.h"
#include "base/proc/usage.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "base/tls.h"
#include "common/options/units.h"
#include "common/sys/system_memory.h"
#include "dump/dumper.h"
#include "track/spaces.h"
#include "track/stack_usage.h"
#include "track/time/timeline.h"

/* Far beyond any figure, and safe to add to one. */
#define NEVER (INT64_MAX / 4)
#define SETTING(id) ((int64_t)HL_MIN(HL_SETTING(DUMP_##id), (uint64_t)NEVER))

enum { READING_PERIOD_NS = 20000000, REASON_SIZE = 96 };
enum { RSS, VIRTUAL, SYSTEM, KERNEL_FIGURES };

/* A threshold fires when a figure reaches the limit, and is armed again once the figure has fallen by an
 * eighth of the limit. After the first few dumps there is a pause between two, so that a figure that swings
 * makes no flood. */
struct threshold {
	int64_t limit; /* 0 if there is none */
	bool is_above; /* it has fired, and is not armed again yet */
	uint32_t dumps;
	int64_t paused_until_ns;
};
enum { DUMPS_WITHOUT_PAUSE = 8, PAUSE_S = 10, SECOND_NS = 1000000000 };

/* The figures that take no system call to read. */
struct figures {
	int64_t time_ns, heap, allocs, allocated, freed;
	int64_t held;  /* the heap, the program's mappings, and `pages` */
	int64_t pages; /* resident in those mappings. They add to RSS, but not to the virtual size */
};

static struct triggers {
	struct hl_lock lock;
	struct threshold heap, stack, kernel[KERNEL_FIGURES];
	int64_t once_ns, interval_ns; /* when dump:after-seconds and dump:time-interval are due */
	struct {
		int64_t heap, allocs, allocated, freed;
	} due; /* the figures at which the other intervals end */
	/* The kernel is asked again at reading_ns, or when `held` has moved by `leeway`. */
	int64_t reading_ns, held_at_reading, leeway;
	int64_t virtual_not_held; /* the virtual size less the heap and the mappings */
} state;

/* While all figures are within these bounds, nothing is due. They are read without the lock. */
static struct quiet_range {
	struct figures high;
	int64_t low_heap, low_held;
} quiet_range HL_CACHE_LINE;

const char *hl_triggers_first_key(void)
{
	for (int id = HL_OPT_DUMP_ON_SIGNAL; id <= HL_OPT_DUMP_WATCH_DOG; id++)
		if (hl_settings.values[id])
			return hl_options[id].key;
	return NULL;
}

static struct figures figures_at(uint64_t now_ns)
{
	struct hl_counts counts = hl_threads_sum();
	int64_t heap = HL_MAX(counts.live, 0), mapped = hl_space_bytes(HL_SPACE_MAPPINGS);
	int64_t pages = HL_MAX(hl_space_bytes(HL_SPACE_PAGES), 0);

	return (struct figures){ (int64_t)now_ns,
		                 heap,
		                 (int64_t)counts.allocs,
		                 HL_LOAD(hl_cumulative.allocated),
		                 HL_LOAD(hl_cumulative.freed),
		                 heap + HL_MAX(mapped, 0) + pages,
		                 pages };
}

static int64_t after(int64_t base, int64_t step)
{
	return step ? base + step : NEVER;
}

static void dump_for_size(const char *before, int64_t bytes, const char *after_it, const char *announced)
{
	char reason[REASON_SIZE];
	struct hl_strbuf text = HL_TEXT(reason);

	hl_strbuf_add(&text, before);
	hl_strbuf_add_size(&text, (uint64_t)bytes);
	hl_strbuf_add(&text, after_it);
	hl_dumper_take(reason, NULL, announced);
}

static void dump_for_time(const char *before, int64_t time_ns, const char *announced)
{
	char reason[REASON_SIZE];
	struct hl_strbuf text = HL_TEXT(reason);

	hl_strbuf_add(&text, before);
	if (time_ns % SECOND_NS)
		hl_strbuf_add_seconds(&text, (uint64_t)time_ns);
	else
		hl_strbuf_format(&text, "%ld", time_ns / SECOND_NS);
	hl_strbuf_add(&text, " s");
	hl_dumper_take(reason, NULL, announced);
}

static int64_t rearm_level(const struct threshold *threshold)
{
	return threshold->limit - threshold->limit / 8;
}

/* A negative figure is unknown. */
static void check_threshold(struct threshold *threshold, int64_t figure, int64_t now_ns, const char *words)
{
	if (figure >= 0 && figure < rearm_level(threshold))
		threshold->is_above = false;
	if (!threshold->limit || figure < threshold->limit || threshold->is_above ||
	    now_ns < threshold->paused_until_ns)
		return;
	threshold->is_above = true;
	if (++threshold->dumps >= DUMPS_WITHOUT_PAUSE)
		HL_STORE(threshold->paused_until_ns, now_ns + (int64_t)PAUSE_S * SECOND_NS);
	dump_for_size(words, threshold->limit, "", NULL);
}

/* As in gperftools, a dump for any of the four intervals restarts the three that count bytes. */
static void restart_intervals(const struct figures *now)
{
	state.due.allocated = after(now->allocated, SETTING(ALLOCATION_INTERVAL));
	state.due.freed = after(now->freed, SETTING(DEALLOCATION_INTERVAL));
	state.due.heap = HL_MAX(state.due.heap, after(now->heap + 1, SETTING(INUSE_INTERVAL)));
}

static void check_intervals(const struct figures *now)
{
	char announced[REASON_SIZE];

	if (now->allocated >= state.due.allocated) {
		HL_SNPRINTF(announced, "%ld MB allocated cumulatively, %ld MB currently in use",
		            now->allocated >> 20, now->heap >> 20);
		dump_for_size("", now->allocated, " allocated so far", announced);
	} else if (now->freed >= state.due.freed) {
		HL_SNPRINTF(announced, "%ld MB freed cumulatively, %ld MB currently in use", now->freed >> 20,
		            now->heap >> 20);
		dump_for_size("", now->freed, " freed so far", announced);
	} else if (now->heap >= state.due.heap) {
		HL_SNPRINTF(announced, "%ld MB currently in use", now->heap >> 20);
		dump_for_size("", now->heap, " in use", announced);
	} else {
		return;
	}
	restart_intervals(now);
}

static void check_times(const struct figures *now)
{
	if (now->time_ns >= state.once_ns) {
		state.once_ns = NEVER;
		dump_for_time("after ", SETTING(AFTER_SECONDS), NULL);
	}
	if (now->time_ns < state.interval_ns)
		return;
	char announced[REASON_SIZE];
	int64_t step_ns = SETTING(TIME_INTERVAL);

	HL_SNPRINTF(announced, "%ld sec since the last dump",
	            (now->time_ns - state.interval_ns + step_ns) / SECOND_NS);
	dump_for_time("every ", step_ns, announced);
	restart_intervals(now);
	/* Missed dumps are not made up for, and the program gets at least as much time as the dump took. */
	int64_t free_ns = 2 * (int64_t)hl_clock_ns() - now->time_ns;
	state.interval_ns = (free_ns / step_ns + 1) * step_ns;
}

static void check_count(const struct figures *now)
{
	char reason[REASON_SIZE];

	if (now->allocs < state.due.allocs)
		return;
	int64_t reached = now->allocs - now->allocs % SETTING(ON_ALLOC_COUNT);
	state.due.allocs = reached + SETTING(ON_ALLOC_COUNT);
	hl_dumper_take(HL_SNPRINTF(reason, "%ld allocations", reached), NULL, NULL);
}

static bool needs_reading(const struct figures *now, int64_t released)
{
	return now->time_ns >= state.reading_ns || now->held >= state.held_at_reading + state.leeway ||
	       now->held - released <= state.held_at_reading - state.leeway;
}

/* While a new mapping is being recorded, the kernel counts it but a dump would lack it. So it does not count
 * yet. */
static int64_t virtual_size(const struct figures *now, int64_t measured, bool is_growing)
{
	int64_t held = now->held - now->pages;

	if (!is_growing)
		state.virtual_not_held = measured - held;
	return state.kernel[VIRTUAL].is_above ? measured : HL_MIN(measured, state.virtual_not_held + held);
}

static void check_kernel(const struct figures *now, bool is_growing)
{
	static const char *const words[] = { "RSS reached ", "virtual size reached ",
		                             "system memory reached " };
	struct hl_usage usage =
		state.kernel[RSS].limit || state.kernel[VIRTUAL].limit ? hl_usage_read() : HL_USAGE_UNKNOWN;
	const int64_t figures[] = { usage.rss_bytes, virtual_size(now, usage.virtual_bytes, is_growing),
		                    state.kernel[SYSTEM].limit ? hl_system_memory_in_use("") : -1 };

	state.leeway = NEVER;
	for (int i = 0; i < KERNEL_FIGURES; i++) {
		struct threshold *threshold = &state.kernel[i];
		check_threshold(threshold, figures[i], now->time_ns, words[i]);
		int64_t distance = threshold->is_above ? figures[i] - rearm_level(threshold)
		                                       : threshold->limit - figures[i];
		if (threshold->limit && figures[i] >= 0 && now->time_ns >= threshold->paused_until_ns)
			state.leeway = HL_MIN(state.leeway, HL_MAX(distance / 2, HL_TICK_BYTES));
	}
	state.held_at_reading = now->held;
	state.reading_ns = (int64_t)hl_clock_ns() + READING_PERIOD_NS;
}

static void set_quiet_range(int64_t now_ns)
{
	int64_t pause_end_ns = state.heap.paused_until_ns > now_ns ? state.heap.paused_until_ns : NEVER;
	int64_t heap_limit =
		state.heap.is_above || pause_end_ns != NEVER ? NEVER : after(0, state.heap.limit);

	HL_STORE(quiet_range.high.time_ns,
	         HL_MIN(HL_MIN(state.once_ns, state.interval_ns), HL_MIN(state.reading_ns, pause_end_ns)));
	HL_STORE(quiet_range.high.heap, HL_MIN(heap_limit, state.due.heap));
	HL_STORE(quiet_range.high.allocs, state.due.allocs);
	HL_STORE(quiet_range.high.allocated, state.due.allocated);
	HL_STORE(quiet_range.high.freed, state.due.freed);
	HL_STORE(quiet_range.high.held, state.held_at_reading + state.leeway);
	HL_STORE(quiet_range.low_held, state.held_at_reading - state.leeway);
	HL_STORE(quiet_range.low_heap, state.heap.is_above ? rearm_level(&state.heap) - 1 : -NEVER);
}

/* Signals are blocked while the lock is held. They pile up during a dump, and a handler might leave by
 * longjmp. */
static bool lock(uint64_t *mask)
{
	*mask = hl_signals_block();
	if (hl_lock(&state.lock))
		return true;
	hl_signals_restore(*mask);
	return false;
}

static void unlock(uint64_t mask)
{
	hl_unlock(&state.lock);
	hl_signals_restore(mask);
}

static void check(bool only_times, int64_t released)
{
	uint64_t mask;

	if (!lock(&mask))
		return;
	struct figures now = figures_at(hl_clock_ns());
	if (!only_times) {
		check_intervals(&now);
		check_count(&now);
		check_threshold(&state.heap, now.heap, now.time_ns, "heap reached ");
		if (needs_reading(&now, released))
			check_kernel(&now, released == HL_IS_GROWING);
	}
	check_times(&now);
	set_quiet_range(now.time_ns);
	unlock(mask);
}

/* How far a thread's countdown (timeline.h) can run before a figure may leave the quiet range. */
static int64_t distance_to_trigger(const struct figures *now)
{
	int64_t heap =
		HL_MIN(HL_LOAD(quiet_range.high.heap) - now->heap, now->heap - HL_LOAD(quiet_range.low_heap));
	int64_t cumulative = HL_MIN(HL_LOAD(quiet_range.high.allocated) - now->allocated,
	                            HL_LOAD(quiet_range.high.freed) - now->freed);
	int64_t calls = HL_MIN(HL_LOAD(quiet_range.high.allocs) - now->allocs, INT32_MAX);

	return HL_MIN(HL_MIN(heap, cumulative), calls * HL_TICK_BYTES_PER_CALL);
}

/* The thread's deepest stack use never falls, and is not measured with max-stack:enabled=false. So it counts
 * only when it has risen, and otherwise the hook's own depth is used. */
static int64_t stack_use(struct hl_thread *thread)
{
	const struct hl_stack_bounds *bounds = &thread->stack.bounds;
	uintptr_t frame = hl_tls.guard - 1;
	uint64_t deepest = hl_stack_usage_bytes(thread), seen = thread->checked_stack_bytes;
	int64_t now = frame >= bounds->limit && frame < bounds->high ? (int64_t)(bounds->high - frame) : -1;

	thread->checked_stack_bytes = deepest;
	return deepest > seen ? HL_MAX(now, (int64_t)deepest) : now;
}

/* Each thread crosses the limit by itself, but all share the pause between dumps. */
static void check_stack(struct hl_thread *thread, int64_t now_ns)
{
	int64_t use = stack_use(thread);
	uint64_t mask;

	if (use >= 0 && use < rearm_level(&state.stack))
		thread->dumped_stack_tid = 0;
	if (use < state.stack.limit || thread->dumped_stack_tid == thread->tid ||
	    now_ns < HL_LOAD(state.stack.paused_until_ns) || !lock(&mask))
		return;
	state.stack.is_above = false;
	check_threshold(&state.stack, use, now_ns, "a thread's stack reached ");
	thread->dumped_stack_tid = state.stack.is_above ? thread->tid : 0;
	unlock(mask);
}

static int64_t watch(struct hl_thread *thread, uint64_t now_ns, int64_t released)
{
	struct figures now = figures_at(now_ns);

	if (distance_to_trigger(&now) <= 0 || now.time_ns >= HL_LOAD(quiet_range.high.time_ns) ||
	    now.held >= HL_LOAD(quiet_range.high.held) ||
	    now.held - released <= HL_LOAD(quiet_range.low_held))
		check(false, released);
	if (state.stack.limit) {
		check_stack(thread, now.time_ns);
		return 0; /* any call may be a deep one */
	}
	return HL_MAX(distance_to_trigger(&now) - 1, 0) / HL_LOAD(hl_threads.count);
}

void hl_triggers_start(void)
{
	int64_t inherited = HL_MAX(hl_threads_sum().live, 0);
	bool reads_kernel =
		SETTING(ON_APP_USING_RSS) || SETTING(ON_APP_USING_VIRT) || SETTING(ON_SYS_FULL_AT);

	state = (struct triggers){
		.heap.limit = SETTING(ON_APP_USING_REQ),
		.stack.limit = SETTING(ON_THREAD_STACK_USING),
		.kernel = { { .limit = SETTING(ON_APP_USING_RSS) },
		            { .limit = SETTING(ON_APP_USING_VIRT) },
		            { .limit = SETTING(ON_SYS_FULL_AT) } },
		.once_ns = after(0, SETTING(AFTER_SECONDS)),
		.interval_ns = after(0, SETTING(TIME_INTERVAL)),
		.due.allocs = after(0, SETTING(ON_ALLOC_COUNT)),
		.reading_ns = reads_kernel ? 0 : NEVER,
		.leeway = NEVER,
		.virtual_not_held =
			SETTING(ON_APP_USING_VIRT) ? hl_usage_read().virtual_bytes - inherited : 0,
	};
	restart_intervals(&(struct figures){ .heap = inherited });
	set_quiet_range(0);
	if (hl_triggers_first_key())
		hl_timeline_watch(watch);
}

uint64_t hl_triggers_look(void)
{
	bool only_times = !HL_SETTING(DUMP_WATCH_DOG);

	check(only_times, 0);
	int64_t due_ns = HL_MIN(HL_LOAD(state.once_ns), HL_LOAD(state.interval_ns));
	return only_times ? (uint64_t)due_ns : HL_MIN((uint64_t)due_ns, hl_clock_ns() + READING_PERIOD_NS);
}
