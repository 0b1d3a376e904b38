/* The watchdog is a pthread, not a bare clone, so that setuid drops its privileges too. glibc then clears its
 * single-threaded flag, and the peak takes a lock. With one thread that allocates, the peak is still
 * exact. */
#include "dump/watchdog.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/sandbox/seccomp.h"
#include "base/say.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "dump/dumper.h"
#include "dump/triggers.h"

#include <pthread.h>
#include <sys/prctl.h>

enum { STACK_SIZE = 128 << 10, SHORTEST_SLEEP_NS = 100000, LONGEST_SLEEP_NS = 200000000 };

/* Before glibc 2.34 they are in libpthread, which the program may not have. */
static struct {
	int (*create)(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
	              void *argument);
	int (*set_stack_size)(pthread_attr_t *attributes, size_t size);
	size_t (*least_stack_size)(const pthread_attr_t *attributes); /* with the program's TLS */
	unsigned *thread_count; /* the thread that takes it to 0 calls exit */
} glibc;

/* An ended main thread stays in /proc/self/task, but /proc/self/exe is gone. Neither check takes a
 * descriptor. */
static bool is_last_thread(void)
{
	enum { LINKS_OF_EMPTY_FOLDER = 2 };
	struct stat tasks;
	char byte[2];

	return hl_sys_read_link("/proc/self/exe", byte, sizeof byte) == -ENOENT &&
	       hl_sys_stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == LINKS_OF_EMPTY_FOLDER + 2;
}

static void *run(void *unused)
{
	hl_guard_set(HL_GUARD_UNCOUNTED);
	HL_SYS(SYS_prctl, PR_SET_NAME, "heapline");
	/* With a descriptor table of its own, the watchdog never takes a number that the program is about to
	 * get. Without glibc's thread count, it may have to run exit, and so needs the program's table. */
	if (glibc.thread_count)
		hl_descriptors_detach();
	for (uint64_t check_ns = 0;;) {
		uint64_t due_ns = hl_triggers_look(), now_ns = hl_clock_ns();
		if (now_ns >= check_ns) {
			if (is_last_thread())
				break;
			check_ns = now_ns + LONGEST_SLEEP_NS;
		}
		hl_sys_sleep((long)(HL_MIN(HL_MAX(due_ns, now_ns + SHORTEST_SLEEP_NS), check_ns) - now_ns));
	}
	/* The last thread left by the bare system call, so no exit handler is to run. */
	if (glibc.thread_count)
		HL_SYS(SYS_exit, 0);
	hl_guard_restore(HL_GUARD_NEW);
	return unused;
}

static bool create(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (!glibc.create) {
		glibc.set_stack_size = hl_symbol_next("pthread_attr_setstacksize").address;
		glibc.least_stack_size = hl_symbol_next("__pthread_get_minstack").address;
		glibc.thread_count = hl_symbol_next("__nptl_nthreads").address;
		glibc.create = hl_symbol_next("pthread_create").address;
	}
	/* A seccomp filter that is meant to allow threads allows these two calls. */
	if (!glibc.create || !hl_seccomp_may_allow(SYS_clone) || !hl_seccomp_may_allow(SYS_set_robust_list) ||
	    pthread_attr_init(&attributes) != 0)
		return false;
	if (glibc.set_stack_size && glibc.least_stack_size)
		glibc.set_stack_size(&attributes, glibc.least_stack_size(&attributes) + STACK_SIZE);
	bool has_started = glibc.create(&thread, &attributes, run, NULL) == 0;
	pthread_attr_destroy(&attributes);
	if (has_started && glibc.thread_count)
		__atomic_sub_fetch(glibc.thread_count, 1, __ATOMIC_RELAXED);
	return has_started;
}

void hl_watchdog_start(void)
{
	if (!(HL_SETTING(DUMP_WATCH_DOG) || HL_SETTING(DUMP_AFTER_SECONDS) ||
	      HL_SETTING(DUMP_TIME_INTERVAL)) ||
	    !hl_dumper_has_profile())
		return;
	int saved_errno = errno;
	uint64_t mask = hl_signals_block();
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);

	if (!create())
		hl_say("heapline: cannot start a thread, so dumps come only when the program allocates "
		       "or frees");
	hl_guard_restore(guard);
	hl_signals_restore(mask);
	errno = saved_errno;
}
