/* A program may make guard pages in a variable on its stack, as for coroutines. The unwinder reads where an
 * earlier stack had its return addresses, so it must forget those. */
#include "hooks/protect.h"

#include "base/symbols.h"
#include "control/mode.h"
#include "track/thread.h"

#include <sys/mman.h>

static int (*real_mprotect)(void *address, size_t size, int access);

void hl_protect_prepare(void)
{
	HL_STORE(real_mprotect, hl_symbol_next("mprotect").address);
}

static void forget_stacks_in(uintptr_t start, size_t size)
{
	if (HL_ACQUIRE(hl_current.mode) != HL_MODE_PROFILE)
		return;
	for (const struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread; thread = thread->next) {
		if (start < HL_LOAD(thread->stack.bounds.high) &&
		    start + size > HL_LOAD(thread->stack.bounds.low)) {
			hl_rules_outdate_stacks();
			return;
		}
	}
}

HL_EXPORT int mprotect(void *address, size_t size, int access)
{
	if (!HL_LOAD(real_mprotect))
		hl_protect_prepare();
	if (!(access & PROT_READ))
		forget_stacks_in((uintptr_t)address, size);
	return real_mprotect(address, size, access);
}
