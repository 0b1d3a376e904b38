#include "dump/dumper.h"

#include "base/clock.h"
#include "base/mode.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "base/tls.h"
#include "common/options/lists.h"
#include "common/sys/sys.h"
#include "dump/gperftools.h"
#include "dump/heap_file.h"
#include "store/profile_file.h"
#include "track/pages/looks.h"
#include "track/peak.h"
#include "track/time/moments.h"
#include "track/time/timeline.h"

#include <signal.h>
#include <string.h>

static struct dumper {
	struct hl_lock lock;
	bool is_closed;
	uint32_t last_number;
} dumper;

static bool (*is_recording_here)(void);

/* Requests that had to wait. `owner` is a pid, negated while the request is written or served. A request with
 * another pid was copied by fork, and is void. */
enum { WAITING = 16 };
static struct request {
	int owner, signal_number;
	char label[248];
} waiting[WAITING] HL_LARGE_BSS;
static bool has_any_waited;

void hl_dumper_init(bool (*check)(void))
{
	HL_STORE(is_recording_here, check);
}

void hl_dumper_start(void)
{
	dumper = (struct dumper){ 0 };
	if (hl_gperftools_is_on())
		hl_gperftools_start();
}

bool hl_dumper_has_dumps(void)
{
	return HL_LOAD(dumper.last_number) != 0;
}

static void copy_text(char *copy, size_t size, const char *text)
{
	const char *fitting = hl_abridge(text, copy, size);

	memmove(copy, fitting, strlen(fitting) + 1);
}

/* The cells are frozen, and hl_timeline_lock and hl_storage_lock are held. */
static uint32_t store(const char *reason, const char *label, const struct hl_usage *usage)
{
	static struct hl_dump_slot dump;
	struct hl_counts counts = hl_threads_sum();
	int64_t heap = HL_MAX(counts.live, 0);

	dump = (struct hl_dump_slot){
		.entry = { .heap_bytes = (uint64_t)heap,
		           .peak_bytes = (uint64_t)HL_MAX(heap, HL_LOAD(hl_peak.bytes)),
		           .allocs = counts.allocs,
		           .frees = counts.frees,
		           .rss_bytes = usage->rss_bytes,
		           .virtual_bytes = usage->virtual_bytes },
		.number = dumper.last_number + 1,
	};
	copy_text(dump.reason, sizeof dump.reason, reason);
	copy_text(dump.label, sizeof dump.label, label ? label : "");
	uint64_t time_ns = hl_moments_take_dump(&dump, hl_clock_ns());
	if (!time_ns)
		return 0;
	/* If the process is killed now, its end must come after the dump. */
	hl_header->elapsed_ns = HL_MAX(hl_header->elapsed_ns, time_ns + 1);
	hl_note_usage(usage);
	HL_STORE(dumper.last_number, dump.number);
	if (hl_gperftools_is_on())
		hl_heap_file_collect();
	return dump.number;
}

/* Returns the dump's number, or 0 if it could not be stored. */
static uint32_t freeze_and_store(const char *reason, const char *label)
{
	struct hl_usage usage = hl_usage_read();
	uint32_t number = 0;

	if (HL_ACQUIRE(hl_pages.is_active))
		hl_look_before_sample(true);
	if (!hl_peak_freeze())
		return 0;
	if (hl_lock(&hl_timeline_lock)) {
		if (hl_lock(&hl_storage_lock)) {
			number = store(reason, label, &usage);
			hl_unlock(&hl_storage_lock);
		}
		hl_unlock(&hl_timeline_lock);
	}
	hl_peak_thaw();
	if (number)
		hl_profile_save_now();
	return number;
}

/* Signals are blocked, so that no handler can stop the thread or leave by longjmp while all other threads
 * wait. */
uint32_t hl_dumper_take(const char *reason, const char *label, const char *announced)
{
	uint64_t mask = hl_signals_block();
	uint32_t number = 0;

	if (hl_lock(&dumper.lock)) {
		if (!dumper.is_closed && hl_header_check())
			number = freeze_and_store(reason, label);
		if (number && hl_gperftools_is_on())
			hl_gperftools_write(number, announced ? announced : reason);
		hl_unlock(&dumper.lock);
	}
	hl_signals_restore(mask);
	return number;
}

static uint32_t serve(int signal_number, const char *label)
{
	char reason[24];

	if (!signal_number)
		return hl_dumper_take("heapline_dump", label, label && *label ? label : NULL);
	if (hl_signal_name(signal_number))
		HL_SNPRINTF(reason, "SIG%s", hl_signal_name(signal_number));
	else
		HL_SNPRINTF(reason, "SIGRTMIN+%d", signal_number - SIGRTMIN);
	return hl_dumper_take(reason, NULL, "signal");
}

static bool lock_request(struct request *request, int owner, int pid)
{
	return __atomic_compare_exchange_n(&request->owner, &owner, -pid, false, __ATOMIC_ACQUIRE,
	                                   __ATOMIC_RELAXED);
}

/* When the queue is full, the dumps that wait in it stand for this one too. */
static void add_waiting(int signal_number, const char *label)
{
	int pid = hl_sys_getpid();

	HL_STORE(has_any_waited, true);
	for (struct request *request = waiting; request < waiting + WAITING; request++) {
		int owner = HL_LOAD(request->owner);
		if (owner == pid || owner == -pid || !lock_request(request, owner, pid))
			continue;
		struct hl_strbuf text = HL_TEXT(request->label);
		hl_strbuf_add(&text, label ? label : "");
		request->signal_number = signal_number;
		HL_PUBLISH(request->owner, pid);
		return;
	}
}

static void serve_waiting(void)
{
	if (!HL_LOAD(has_any_waited))
		return;
	for (struct request *request = waiting; request < waiting + WAITING; request++) {
		if (lock_request(request, hl_current.pid, hl_current.pid)) {
			serve(request->signal_number, request->label);
			HL_PUBLISH(request->owner, 0);
		}
	}
}

bool hl_dumper_has_profile(void)
{
	return HL_LOAD(is_recording_here)() && hl_current.mode == HL_MODE_PROFILE;
}

static bool is_inside_heapline(void)
{
	return hl_locks_are_in_use() || (hl_tls.thread && HL_LOAD(hl_tls.thread->is_updating));
}

/* Tries again when the thread gives up its last lock, or at the tick that follows its update. */
static void serve_when_possible(void)
{
	if (is_inside_heapline()) {
		hl_locks_defer(serve_when_possible);
		if (hl_tls.thread && HL_LOAD(hl_tls.thread->is_updating))
			hl_timeline_hurry(hl_tls.thread);
	} else if (hl_dumper_has_profile()) {
		serve_waiting();
	}
}

static bool is_short_of_stack(void)
{
	enum { NEEDED_BYTES = 4096 };
	stack_t alternate = { 0 };

	HL_SYS(SYS_sigaltstack, NULL, &alternate);
	return alternate.ss_flags & SS_ONSTACK &&
	       (uintptr_t)&alternate - (uintptr_t)alternate.ss_sp < NEEDED_BYTES;
}

uint32_t hl_dumper_request(int signal_number, const char *label)
{
	if (is_short_of_stack()) {
		add_waiting(signal_number, label);
		hl_locks_defer(serve_when_possible);
		if (hl_tls.thread)
			hl_timeline_hurry(hl_tls.thread);
		return 0;
	}
	if (!is_inside_heapline())
		return hl_dumper_has_profile() ? serve(signal_number, label) : 0;
	add_waiting(signal_number, label);
	serve_when_possible();
	return 0;
}

static hl_signal_handler *on_signal(int number, siginfo_t *info, void *context)
{
	hl_signal_handler *function = hl_signal_take_handler(number);

	(void)info;
	(void)context;
	if (hl_owns_memory())
		hl_dumper_request(number, NULL);
	return function;
}

void hl_dumper_catch_signals(void)
{
	for (uint64_t left = HL_SETTING(DUMP_ON_SIGNAL); left; left &= left - 1)
		hl_signal_catch(__builtin_ctzll(left) + 1, on_signal);
}

static void take_last(void)
{
	static const char *const units[] = { "bytes", "kB", "MB" };
	char announced[48];
	int64_t heap = HL_MAX(hl_threads_sum().live, 0);
	int unit = heap >> 20 ? 2 : heap >> 10 ? 1 : 0;

	HL_SNPRINTF(announced, "Exiting, %ld %s in use", heap >> 10 * unit, units[unit]);
	hl_dumper_take("exit", NULL, announced);
}

void hl_dumper_close(bool is_exit)
{
	serve_waiting();
	if (is_exit && hl_gperftools_is_on())
		take_last();

	bool is_locked = hl_lock(&dumper.lock);
	HL_STORE(dumper.is_closed, true);
	if (is_locked)
		hl_unlock(&dumper.lock);
}

void hl_dumper_reopen(void)
{
	HL_STORE(dumper.is_closed, false);
}
