#include "base/probe.h"

#include "common/sys.h"

/* The kernel reads the signal set before it looks at the request, so a request that makes no sense tells
 * whether the address is readable and changes nothing. Sandboxes allow this call. */
static bool page_is_readable(uintptr_t page)
{
	return page && HL_SYS(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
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
