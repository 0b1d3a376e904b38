/* Notices the libraries that are loaded after the start. */
#include "base/mode.h"
#include "common/sys/sys.h"
#include "control/keep.h"
#include "track/stacks/tree.h"
#include "track/thread.h"

HL_EXPORT void __gmon_start__(void);

/* The _init function of each library calls this if any binary defines it, which is how gprof starts. So it
 * runs inside dlopen, before the program can remove the library's file, and dlopen needs no wrapper. A
 * program that was linked with -pg has its own, which comes first. */
void __gmon_start__(void)
{
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE)
		hl_keep_library_at((uintptr_t)__builtin_return_address(0));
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
