#include "base/probe.h"

#include "common/sys/sys.h"

#include <linux/futex.h>

/* Each way to ask returns 0 if the page is readable, and -EPERM if a seccomp filter forbids it. */

/* The kernel reads the signal set before it looks at the request, so a request that makes no sense tells
 * whether the address is readable and changes nothing. */
static long ask_as_signal_set(uintptr_t page)
{
	long result = HL_SYS(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t));

	return result == -EINVAL ? 0 : result == -EPERM ? result : -EFAULT;
}

/* FUTEX_CMP_REQUEUE reads the word, and with counts of 0 wakes and moves none of its waiters. */
static long ask_as_futex(uintptr_t page)
{
	enum { UNLIKELY_WORD = 0x5bd1e995 };
	const struct timespec no_wait = { 0 };
	long result = HL_SYS(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page + sizeof(uint32_t), 0);

	if (result == -EPERM)
		result = HL_SYS(SYS_futex, page, FUTEX_WAIT_PRIVATE, UNLIKELY_WORD, &no_wait);
	return result == -EAGAIN || result == -ETIMEDOUT ? 0 : result;
}

static long ask(uintptr_t page)
{
	static long (*first_way)(uintptr_t page);

	/* qemu-user looks at the request first, so that any address would pass. */
	if (!HL_LOAD(first_way))
		HL_STORE(first_way, ask_as_signal_set(sizeof page) == 0 ? ask_as_futex : ask_as_signal_set);
	long result = HL_LOAD(first_way)(page);
	return result == -EPERM ? ask_as_futex(page) : result;
}

bool hl_probe_is_possible(void)
{
	return !HL_LOAD(hl_sys_gate) || ask((uintptr_t)&hl_sys_gate) != -EPERM;
}

bool hl_probe_readable(uintptr_t address, size_t size)
{
	uintptr_t end;

	if (__builtin_add_overflow(address, size, &end))
		return false;
	for (uintptr_t page = address - address % HL_PROBE_STEP; page < end; page += HL_PROBE_STEP)
		if (!page || ask(page) != 0)
			return false;
	return true;
}
