#include "dump/dumper.h"

#include "base/mode.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "base/tls.h"
#include "common/options/lists.h"
#include "common/sys/large_bss.h"
#include "common/sys/sys.h"
#include "dump/gperftools.h"
#include "dump/heap_file.h"
#include "dump/table.h"
#include "store/chunks.h"
#include "track/time/timeline.h"

#include <signal.h>

static struct dumper {
	struct hl_lock lock;
	bool is_closed;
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
	hl_dumps_reset();
	if (hl_gperftools_is_on())
		hl_gperftools_start();
}

/* Signals are blocked, so that no handler can stop the thread or leave by longjmp while all other threads
 * wait. */
uint32_t hl_dumper_take(const char *reason, const char *label, const char *announced)
{
	uint64_t mask = hl_signals_block();
	uint32_t number = 0;

	if (hl_lock(&dumper.lock)) {
		if (!dumper.is_closed && hl_header_check())
			number = hl_dumps_add(reason, label,
			                      hl_gperftools_is_on() ? hl_heap_file_collect : NULL);
		if (number && hl_gperftools_is_on())
			hl_gperftools_write(number, announced);
		hl_unlock(&dumper.lock);
	}
	hl_signals_restore(mask);
	return number;
}

static uint32_t serve(int signal_number, const char *label)
{
	char reason[24];
	struct hl_strbuf text = HL_TEXT(reason);

	if (!signal_number)
		return hl_dumper_take("heapline_dump", label, label && *label ? label : "heapline_dump");
	if (hl_signal_name(signal_number))
		hl_strbuf_format(&text, "SIG%s", hl_signal_name(signal_number));
	else
		hl_strbuf_format(&text, "SIGRTMIN+%d", signal_number - SIGRTMIN);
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
	char announced[48];
	struct hl_strbuf text = HL_TEXT(announced);
	int64_t heap = HL_MAX(hl_threads_sum().live, 0);
	int shift = heap >> 20 ? 20 : heap >> 10 ? 10 : 0;

	hl_strbuf_format(&text, "Exiting, %ld %s in use", heap >> shift,
	                 shift == 20 ? "MB"
	                 : shift     ? "kB"
	                             : "bytes");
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
