#include "unwind/bounds.h"

#include "base/probe.h"
#include "base/program.h"

#include <pthread.h>

static uintptr_t page_of(uintptr_t address)
{
	return address - address % HL_PROBE_STEP;
}

/* pthread_getattr_np would take a lock and call malloc. But glibc puts a thread's descriptor at the top of
 * its stack, also when the program provides the stack, and there the stack's address is followed by its size.
 */
static bool find_thread_stack(struct hl_bounds *bounds)
{
	enum { DESCRIPTOR_SIZE = 4096, MIN_STACK = 16 << 10, MAX_ABOVE = 128 << 10 };
	uintptr_t self = (uintptr_t)pthread_self(), start = 0, size;

	for (uintptr_t at = self; at < self + DESCRIPTOR_SIZE && hl_bounds_read(bounds, at, &size);
	     at += sizeof size) {
		/* A small number before a pointer, such as the tid before the list of robust mutexes, adds up
		 * alike. */
		bool is_plausible =
			start > 2 * MAX_ABOVE && size >= MIN_STACK && size - self >= DESCRIPTOR_SIZE;
		if (is_plausible && start < self && start + size - at <= MAX_ABOVE) {
			*bounds = (struct hl_bounds){ .low = self, .high = self, .floor = start };
			return true;
		}
		start = size;
	}
	return false;
}

void hl_bounds_init(struct hl_bounds *bounds)
{
	uintptr_t top = hl_program.stack_top;

	*bounds = (struct hl_bounds){ 0 };
	if (!find_thread_stack(bounds))
		*bounds = (struct hl_bounds){ .low = top,
			                      .high = top,
			                      .floor = top - HL_MIN(top, hl_program.stack_reach) };
}

bool hl_bounds_enter(struct hl_bounds *bounds, uintptr_t sp)
{
	bounds->page = page_of(sp - sizeof sp);
	if (sp < bounds->low && sp >= bounds->floor)
		bounds->low = HL_MAX(page_of(sp), bounds->floor);
	return hl_bounds_contain(bounds, sp);
}

bool hl_bounds_read(struct hl_bounds *bounds, uintptr_t address, uintptr_t *word)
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
