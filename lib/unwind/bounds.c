#include "unwind/bounds.h"

#include "base/probe.h"
#include "base/program.h"

#include <pthread.h>

static uintptr_t page_of(uintptr_t address)
{
	return address - address % HL_PROBE_STEP;
}

/* The main thread's descriptor is not on its stack. This holds for a forked child's first thread too, which
 * goes on with the stack of the thread that forked. */
static pthread_t main_thread;

void hl_bounds_init(struct hl_bounds *bounds)
{
	enum { MAX_THREAD_STACK = 1 << 30 };
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	if (hl_program.stack_top - here < hl_program.stack_reach)
		HL_STORE(main_thread, pthread_self());
	/* pthread_getattr_np would take a lock and call malloc. But glibc puts a thread's descriptor at the
	 * top of its stack, also when the program provides the stack. */
	bool is_main = HL_LOAD(main_thread) == pthread_self();
	uintptr_t top = is_main ? hl_program.stack_top : (uintptr_t)pthread_self();
	uintptr_t reach = is_main ? hl_program.stack_reach : MAX_THREAD_STACK;

	*bounds = (struct hl_bounds){
		.low = top, .high = top, .floor = top > reach ? top - reach : 0, .is_main = is_main
	};
}

/* A guard page ends a thread's stack, and so parts it from a coroutine's stack below. */
static void extend_down(struct hl_bounds *bounds, uintptr_t sp)
{
	uintptr_t low = page_of(bounds->low);

	while (!bounds->is_main && low > sp) {
		if (!hl_probe_readable(low - HL_PROBE_STEP, 1)) {
			bounds->floor = low;
			return;
		}
		low -= HL_PROBE_STEP;
	}
	bounds->low = page_of(sp);
}

bool hl_bounds_enter(struct hl_bounds *bounds, uintptr_t sp)
{
	bounds->page = page_of(sp - sizeof sp);
	if (sp < bounds->low && sp >= bounds->floor)
		extend_down(bounds, sp);
	return hl_bounds_contain(bounds, sp);
}

bool hl_bounds_read(struct hl_bounds *bounds, uintptr_t address, uintptr_t *word)
{
	if (address % sizeof *word)
		return false;
	if (!hl_bounds_contain(bounds, address) && page_of(address) != bounds->page) {
		if (!hl_probe_readable(address, sizeof *word))
			return false;
		bounds->page = page_of(address);
	}
	*word = *(const uintptr_t *)address;
	return true;
}
