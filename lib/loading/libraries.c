/* Notices each binary as it is loaded, and has it examined. */
#include "base/mode.h"
#include "base/program.h"
#include "builtin/install.h"
#include "common/sys/sys.h"
#include "control/keep.h"
#include "control/start.h"
#include "loading/deepbind.h"
#include "python/hooks/gil.h"
#include "track/stacks/tree.h"
#include "track/thread.h"
#include "unwind/object.h"

HL_EXPORT void __gmon_start__(void);

/* The binary is relocated. If it is `idle`, no other thread can be running its code. */
static void examine(const struct hl_object *object, bool is_idle)
{
	hl_deepbind_examine(object);
	hl_builtin_examine(object, is_idle);
	hl_gil_examine(object);
}

/* glibc tells only from 2.32 on. The folder has two links, and one for each thread. */
static bool has_one_thread(void)
{
	struct stat status;

	return hl_threads.single_threaded_flag
	               ? hl_is_single_threaded()
	               : hl_sys_stat("/proc/self/task", &status) == 0 && status.st_nlink == 3;
}

/* The last of the binaries that came with the program. Any other follows it in the loader's list. */
static const struct link_map *last_first_binary;

/* All of them are relocated before the first constructor runs. One that has no _init function may have
 * started a thread by now. */
static void examine_first_binaries(void)
{
	struct hl_object object;
	bool is_alone = has_one_thread();

	hl_object_init();
	for (const struct link_map *map = _r_debug.r_map; map; map = hl_program_next_library(map)) {
		if (hl_object_find((uintptr_t)map->l_ld, &object))
			examine(&object, is_alone);
		HL_STORE(last_first_binary, map);
	}
}

/* To find a binary by an address takes system calls, and this spares them at the start. */
static bool may_have_later_binaries(void)
{
	const struct link_map *last = HL_LOAD(last_first_binary);

	return !last || last->l_next;
}

/* Returns whether the process records anything. */
static bool start_examining(void)
{
	static bool has_started;

	if (hl_start() == HL_MODE_OFF)
		return false;
	if (!__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED))
		examine_first_binaries();
	return true;
}

/* The _init function of each library calls this if any binary defines it, which is how gprof starts. So it
 * runs inside dlopen, before the library's constructors and before the program can remove its file, and
 * dlopen needs no wrapper. A program that was linked with -pg has its own, which comes first. */
void __gmon_start__(void)
{
	int saved_errno = errno;
	struct hl_object object;

	if (start_examining() && may_have_later_binaries() &&
	    hl_object_find((uintptr_t)__builtin_return_address(0), &object) &&
	    !hl_program_came_with(object.map)) {
		examine(&object, true);
		if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE)
			hl_keep_library(object.map);
	}
	errno = saved_errno;
}

static __attribute__((constructor)) void examine_at_the_latest(void)
{
	int saved_errno = errno;

	start_examining();
	errno = saved_errno;
}

/* At exit, lists the libraries that are on no stack, for their variables, and keeps copies of those that have
 * no _init function. It needs a single thread: another could unload a library meanwhile, and to prevent that
 * would take the loader's lock. */
static __attribute__((destructor)) void add_later_modules(void)
{
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE && hl_is_single_threaded() &&
	    hl_current.pid == hl_sys_getpid()) {
		hl_tree_add_loaded_modules();
		hl_keep_later_libraries();
	}
}
