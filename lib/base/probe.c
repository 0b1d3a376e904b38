#include "base/probe.h"

#include "base/compiler.h"
#include "common/sys.h"

#include <linux/futex.h>

/* The kernel reads the signal set before it looks at the request, so a request that makes no sense tells
 * whether the address is readable and changes nothing. Sandboxes allow this call. */
static bool passes_as_signal_set(uintptr_t page)
{
	return HL_SYS(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

/* This compares a word, and then wakes and moves none of its waiters. */
static bool passes_as_futex(uintptr_t page)
{
	long result = HL_SYS(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page + sizeof(uint32_t), 0);

	return result == 0 || result == -EAGAIN;
}

static bool page_is_readable(uintptr_t page)
{
	static bool (*passes)(uintptr_t page);

	/* qemu-user looks at the request first, so that any address would pass. */
	if (!HL_LOAD(passes))
		HL_STORE(passes, passes_as_signal_set(sizeof page) ? passes_as_futex : passes_as_signal_set);
	return page && HL_LOAD(passes)(page);
}

bool hl_probe_readable(uintptr_t address, size_t size)
{
	uintptr_t end;

	if (__builtin_add_overflow(address, size, &end))
		return false;
	for (uintptr_t page = address - address % HL_PROBE_STEP; page < end; page += HL_PROBE_STEP)
		if (!page_is_readable(page))
			return false;
	return true;
}
