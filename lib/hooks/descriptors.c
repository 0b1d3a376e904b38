#include "hooks/descriptors.h"

#include "base/descriptors.h"
#include "base/mode.h"
#include "base/sandbox/held_files.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "control/confine.h"

#include <unistd.h>

/* Older headers lack them. */
// NOLINTBEGIN(readability-redundant-declaration)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
// NOLINTEND(readability-redundant-declaration)

static bool is_held(int fd)
{
	return fd >= HL_HIGH_DESCRIPTOR && hl_has_tls() && hl_held_find((unsigned)fd, (unsigned)fd) >= 0;
}

/* Some programs close what /proc/self/fd lists until nothing is left, so after many refusals a held
 * descriptor is really closed. */
static bool may_keep_open(void)
{
	enum { MOST_REFUSALS = 256 };
	static uint64_t refusals;

	return hl_owns_memory() && HL_ATOMIC_ADD(refusals, 1) <= MOST_REFUSALS;
}

/* Closing a held descriptor seems to succeed: a program that found it in /proc may take EBADF for a bug. */
HL_EXPORT int close(int fd)
{
	if ((unsigned)fd <= STDERR_FILENO && hl_has_tls())
		hl_confine_standard_descriptor();
	return is_held(fd) && may_keep_open() ? 0 : HL_NEXT(close)(fd);
}

int hl_close_range(hl_range_closer *real, unsigned first, unsigned last, int flags)
{
	for (int held; hl_has_tls() && (held = hl_held_find(first, last)) >= 0; first = (unsigned)held + 1) {
		if (first < (unsigned)held && real(first, (unsigned)held - 1, flags) < 0)
			return -1;
		if ((unsigned)held == last)
			return 0;
	}
	return real(first, last, flags);
}

HL_EXPORT int close_range(unsigned first, unsigned last, int flags)
{
	HL_FIND_NEXT(close_range);
	/* glibc has it from 2.34 on. */
	return next ? hl_close_range(next, first, last, flags)
	            : (int)syscall(HL_SYS_CLOSE_RANGE, first, last, flags);
}

HL_EXPORT void closefrom(int first)
{
	HL_FIND_NEXT(closefrom);
	int saved_errno = errno;

	first = HL_MAX(first, 0);
	if (hl_held_find((unsigned)first, ~0U) < 0 && next) {
		next(first);
	} else if (close_range((unsigned)first, ~0U, 0) < 0) {
		for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end; fd++)
			close((int)fd);
	}
	errno = saved_errno;
}

HL_EXPORT int dup2(int fd, int target)
{
	if (is_held(target))
		hl_confine_vacate(target);
	return HL_NEXT(dup2)(fd, target);
}

HL_EXPORT int dup3(int fd, int target, int flags)
{
	if (is_held(target))
		hl_confine_vacate(target);
	return HL_NEXT(dup3)(fd, target, flags);
}
