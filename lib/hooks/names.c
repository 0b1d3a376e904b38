/* A thread is often named after its first allocation, and may have ended before anyone could ask. */
#include "hooks/names.h"
#include "base/symbols.h"
#include "control/finish.h"
#include "hooks/call.h"
#include "track/owners.h"

#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>

static struct {
	int (*pthread_setname_np)(pthread_t thread, const char *name);
	int (*prctl)(int request, ...);
} real;

void hl_names_prepare(void)
{
	/* Before glibc 2.34 the first is in a library that may be loaded later. */
	if (!HL_LOAD(real.pthread_setname_np))
		HL_STORE(real.pthread_setname_np, hl_symbol_next("pthread_setname_np").address);
	if (!HL_LOAD(real.prctl))
		HL_STORE(real.prctl, hl_symbol_next("prctl").address);
}

/* A child of vfork borrows its parent's state, and a forked one that has not allocated has none yet. */
static void note_name(pthread_t named, const char *name)
{
	struct hl_call call;

	if (HL_ACQUIRE(hl_current.mode) != HL_MODE_PROFILE || !hl_is_recording_here())
		return;
	hl_owners_rename(named, name);
	if (named == pthread_self() && hl_tls.thread && hl_call_begin(&call, __builtin_dwarf_cfa())) {
		if (call.thread)
			hl_owners_follow_name(call.thread);
		hl_latch_restore(call.latch);
	}
}

HL_EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	if (!HL_LOAD(real.pthread_setname_np))
		hl_names_prepare();
	int result = real.pthread_setname_np(thread, name);
	if (result == 0)
		note_name(thread, name);
	return result;
}

HL_EXPORT int prctl(int request, ...)
{
	unsigned long words[4];
	va_list rest;

	va_start(rest, request);
	for (size_t i = 0; i < sizeof words / sizeof *words; i++)
		words[i] = va_arg(rest, unsigned long);
	va_end(rest);
	if (!HL_LOAD(real.prctl))
		hl_names_prepare();
	int result = real.prctl(request, words[0], words[1], words[2], words[3]);
	if (result == 0 && request == PR_SET_NAME)
		note_name(pthread_self(), (const char *)words[0]);
	return result;
}
