#include "control/install.h"

#include "base/memory.h"
#include "base/sandbox/gate.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "control/children/environment.h"
#include "control/confine.h"
#include "control/finish.h"
#include "control/keep.h"
#include "control/start.h"
#include "dump/dumper.h"
#include "dump/watchdog.h"
#include "store/destination.h"
#include "store/process_info.h"
#include "store/profile_file.h"
#include "track/pools/pools.h"
#include "track/regions.h"
#include "track/stacks/tree.h"
#include "track/thread.h"
#include "unwind/capture.h"

/* Registered with a NULL library, the handlers are not tied to heapline's own destructors. glibc passes the
 * exit status to such a handler as a second argument. */
int __cxa_atexit(void (*handler)(void *, int), void *argument, void *library);
int __cxa_at_quick_exit(void (*handler)(void *, int), void *library);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library);

static const struct hl_tls *thread_in_daemon;

void hl_install_end_at_fork(bool ends)
{
	thread_in_daemon = ends ? &hl_tls : NULL;
}

/* A signal handler that forks may return into the library in the child, which then needs all tables. */
static bool is_outside_library(void)
{
	return hl_tls.guard == (uintptr_t)hl_tls.thread && !hl_locks_are_in_use();
}

/* Does nothing in a child that has not started recording: in a new pid namespace it may have its parent's
 * pid, and must still forget the withheld memory. */
static void stop_withholding(void)
{
	if (hl_current.mode == HL_MODE_PROFILE)
		hl_memory_stop_withholding();
}

static void before_fork(void)
{
	if (hl_tls.guard == HL_GUARD_FORKING)
		return;
	bool may_withhold =
		hl_current.mode == HL_MODE_PROFILE && hl_is_single_threaded() && is_outside_library();

	hl_gate_before_fork();
	hl_confine_before_fork();
	hl_tls.saved_guard = hl_tls.guard;
	hl_guard_set(HL_GUARD_FORKING);
	if (may_withhold)
		hl_memory_withhold();
	else
		stop_withholding();
	if (hl_current.mode == HL_MODE_PROFILE && !hl_is_single_threaded()) {
		hl_pools_before_fork();
		hl_regions_before_fork();
	}
}

static void stop_forking(void)
{
	if (hl_tls.guard == HL_GUARD_FORKING)
		hl_guard_restore(hl_tls.saved_guard);
}

static void after_fork_in_parent(void)
{
	hl_regions_after_fork_in_parent();
	hl_pools_after_fork_in_parent();
	stop_withholding();
	stop_forking();
	/* A server's first process may only wait from now on, so a new process title is saved here. */
	if (hl_current.mode == HL_MODE_PROFILE && is_outside_library()) {
		int saved_errno = errno;
		hl_profile_follow_command();
		errno = saved_errno;
	}
	if (thread_in_daemon == &hl_tls)
		hl_finish(0, false);
}

static void after_fork_in_child(void)
{
	hl_start_leave_parent();
	stop_forking();
	hl_watchdog_start();
}

/* Threads that exit together each take a handler, and the first to find none left ends the process. So there
 * are spare ones, which wait for the last record to be written. */
enum { EXIT_HANDLERS = 3 };

static void on_normal_exit(void *unused, int status)
{
	if (hl_lock_would_wait(&hl_current.finish_lock))
		__cxa_atexit(on_normal_exit, unused, NULL);
	hl_finish(status, true);
}

static void on_quick_exit(void *unused, int status)
{
	(void)unused;
	hl_finish(status, false);
}

void hl_install_exit_handlers(void)
{
	static bool are_installed;

	if (HL_LOAD(are_installed) || __atomic_exchange_n(&are_installed, true, __ATOMIC_RELAXED))
		return;
	for (int i = 0; i < EXIT_HANDLERS; i++)
		__cxa_atexit(on_normal_exit, NULL, NULL);
}

static void on_start_of_exit(void *unused)
{
	(void)unused;
	hl_finish_expect();
	/* glibc now frees its entry for this handler, which was never counted. */
	hl_tls.saved_guard = hl_guard_set(HL_GUARD_OWN_FREE);
}

/* exit runs the calling thread's TLS destructors before any handler, whoever calls it. Nothing else comes
 * that early when main returns, or when glibc's error() exits. */
static void notice_start_of_exit(void)
{
	int (*add_destructor)(void (*)(void *), void *, void *) =
		hl_symbol_next("__cxa_thread_atexit_impl").address;

	if (add_destructor && HL_SYS(SYS_gettid) == hl_sys_getpid())
		add_destructor(on_start_of_exit, NULL, &hl_current);
}

static void tell_descendants(void)
{
	static HL_LARGE_BSS char entry[sizeof HL_RUN_VARIABLE + HL_RUN_MAX_TEXT];
	struct hl_strbuf text = HL_TEXT(entry);

	hl_strbuf_add(&text, HL_RUN_VARIABLE "=");
	hl_run_env_export(&hl_destination.run, &text);
	hl_environment_put(entry);
}

/* Saves the program's own leak suppressions. LeakSanitizer calls that function before any constructor, so it
 * is safe to call early. */
static void embed_suppressions(void)
{
	const char *(*get)(void) = hl_symbol_first("__lsan_default_suppressions").address;
	const char *text = get ? get() : NULL;

	if (text && *text)
		hl_process_info_store_suppressions(text);
}

void hl_install(void)
{
	static bool is_installed;

	if (__atomic_exchange_n(&is_installed, true, __ATOMIC_RELAXED))
		return;
	int saved_errno = errno;
	enum hl_mode mode = hl_start();
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);

	if (hl_destination.began_run || hl_destination.changed_run)
		tell_descendants();
	hl_dumper_init(hl_is_recording_here);
	/* Even if nothing is recorded: a dump signal to a whole job must not end the processes that a filter
	 * excludes. */
	hl_dumper_catch_signals();
	if (mode > HL_MODE_OFF) {
		hl_install_exit_handlers();
		__cxa_at_quick_exit(on_quick_exit, NULL);
		__register_atfork(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
		notice_start_of_exit();
	}
	if (mode == HL_MODE_PROFILE) {
		hl_capture_prepare();
		hl_tree_add_loaded_modules();
		hl_keep_start();
		embed_suppressions();
		hl_watchdog_start();
	}
	hl_guard_restore(guard);
	errno = saved_errno;
}
