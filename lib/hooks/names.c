/* The hooks that name a thread. A thread is often named after its first allocation, and may have ended before
 * anyone could ask for its name. */
#include "base/symbols.h"
#include "control/finish.h"
#include "hooks/call.h"
#include "hooks/confine.h"
#include "track/thread_entries.h"

#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static __typeof__(pthread_setname_np) *next_setname;

/* A constructor, so that no other thread can unload a library during the search. Before glibc 2.34 the
 * function is in libpthread, which may be loaded later. */
__attribute__((constructor)) static void find_setname(void)
{
	if (!HL_LOAD(next_setname))
		HL_STORE(next_setname, hl_symbol_next("pthread_setname_np").address);
}

/* A child of vfork borrows its parent's state, and a forked one that has not allocated has none yet. */
static void note_name(pthread_t named, const char *name)
{
	struct hl_hook_call call;

	if (HL_ACQUIRE(hl_current.mode) != HL_MODE_PROFILE || !hl_is_recording_here())
		return;
	hl_thread_entries_rename(named, name);
	if (named == pthread_self() && hl_tls.thread && hl_call_begin(&call, __builtin_dwarf_cfa())) {
		if (call.thread)
			hl_thread_entries_follow_name(call.thread);
		hl_guard_restore(call.guard);
	}
}

HL_EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	find_setname();
	int result = HL_LOAD(next_setname)(thread, name);
	if (result == 0)
		note_name(thread, name);
	return result;
}

HL_EXPORT int prctl(int request, ...)
{
	long words[6] = { request };
	va_list rest;

	va_start(rest, request);
	for (int i = 1; i <= 4; i++)
		words[i] = va_arg(rest, long);
	va_end(rest);
	if (request == PR_SET_SECCOMP || request == PR_SET_TSC)
		return (int)hl_confine_syscall(SYS_prctl, words);
	int result = HL_NEXT(prctl)(request, words[1], words[2], words[3], words[4]);
	if (result == 0 && request == PR_SET_NAME)
		note_name(pthread_self(), (const char *)words[1]);
	return result;
}
