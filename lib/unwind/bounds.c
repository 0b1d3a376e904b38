#include "unwind/bounds.h"

#include "base/probe.h"
#include "base/program.h"
#include "common/sys/sys.h"
#include "unwind/cpu.h"

#include <pthread.h>
#include <sys/resource.h>

#define UNLIMITED ((uintptr_t)1 << 36)

static uintptr_t page_of(uintptr_t address)
{
	return address - address % HL_PROBE_STEP;
}

/* pthread_getattr_np would take a lock and call malloc. But glibc puts a thread's descriptor at the top of
 * its stack, also when the program provides the stack. This searches the descriptor for three words in a row:
 * the stack's address, its size, and the size of its guard. */
static bool find_thread_stack(struct hl_stack_bounds *bounds)
{
	enum { DESCRIPTOR_SIZE = 4096, MIN_STACK = 16 << 10, LOWEST_STACK = 256 << 10 };
	/* Except on x86, the thread-local variables lie above the descriptor. */
	enum { MAX_ABOVE = HL_CPU_IS_X86 ? 128 << 10 : 1 << 30 };
	uintptr_t self = (uintptr_t)pthread_self(), start = 0, size;

	for (uintptr_t at = self; at < self + DESCRIPTOR_SIZE && hl_bounds_read(bounds, at, &size);
	     at += sizeof size) {
		/* A small number before a pointer, such as the tid before the list of robust mutexes, has a
		 * plausible sum too. */
		bool is_plausible =
			start > LOWEST_STACK && size >= MIN_STACK && size - self >= DESCRIPTOR_SIZE;
		if (is_plausible && start < self && start + size - at <= MAX_ABOVE) {
			uintptr_t guard = 0;
			hl_bounds_read(bounds, at + sizeof size, &guard);
			*bounds = (struct hl_stack_bounds){ .low = self,
				                            .high = self,
				                            .limit = start,
				                            .size = size - (guard < size ? guard : 0) };
			return true;
		}
		start = size;
	}
	return false;
}

void hl_bounds_init(struct hl_stack_bounds *bounds)
{
	uintptr_t top = hl_program.stack_top, size = hl_program.stack_size_limit;

	*bounds = (struct hl_stack_bounds){ 0 };
	if (!find_thread_stack(bounds))
		*bounds = (struct hl_stack_bounds){ .low = top,
			                            .high = top,
			                            .limit = top - HL_MIN(top, size),
			                            .size = size < UNLIMITED ? size : 0 };
}

/* Some programs, such as compilers, raise RLIMIT_STACK as they start. Whatever the limit was, the kernel has
 * left LEAST_GAP free below the main stack. */
static void follow_limit(struct hl_stack_bounds *bounds, uintptr_t sp)
{
	enum { LEAST_GAP = 127 << 20 };
	struct rlimit limit = { 0 };

	if (sp >= bounds->limit || bounds->high != hl_program.stack_top || bounds->high - sp > LEAST_GAP)
		return;
	HL_SYS(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	if (limit.rlim_cur > bounds->high - bounds->limit) {
		bounds->limit = bounds->high - HL_MIN(limit.rlim_cur, LEAST_GAP);
		bounds->size = limit.rlim_cur < UNLIMITED ? limit.rlim_cur : 0;
	}
}

bool hl_bounds_deepen(struct hl_stack_bounds *bounds, uintptr_t sp)
{
	follow_limit(bounds, sp);
	if (!hl_bounds_is_deeper(bounds, sp))
		return false;
	HL_STORE(bounds->low, sp);
	return true;
}

bool hl_bounds_enter(struct hl_stack_bounds *bounds, uintptr_t sp)
{
	bounds->page = page_of(sp - sizeof sp);
	hl_bounds_deepen(bounds, sp);
	return hl_bounds_contain(bounds, sp);
}

bool hl_bounds_read(struct hl_stack_bounds *bounds, uintptr_t address, uintptr_t *word)
{
	if (address % sizeof *word || address < HL_PROBE_STEP)
		return false;
	if (!hl_bounds_contain(bounds, address) && page_of(address) != bounds->page) {
		if (!hl_probe_readable(address, sizeof *word))
			return false;
		bounds->page = page_of(address);
	}
	*word = *(const uintptr_t *)address;
	return true;
}
