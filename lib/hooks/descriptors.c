#include "hooks/descriptors.h"

#include "base/held.h"
#include "base/outlet.h"
#include "control/confine.h"
#include "hooks/next.h"

#include <unistd.h>

/* Older headers lack them. */
// NOLINTBEGIN(readability-redundant-declaration)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
// NOLINTEND(readability-redundant-declaration)

static bool is_held(int fd)
{
	return fd >= HL_HIGH_DESCRIPTOR && hl_held_find((unsigned)fd, (unsigned)fd) >= 0;
}

/* A held one seems to close: the program may have found it in /proc, and take a failure for a bug. */
HL_EXPORT int close(int fd)
{
	HL_FIND_NEXT(close);
	if ((unsigned)fd <= STDERR_FILENO)
		hl_confine_standard_descriptor();
	return is_held(fd) ? 0 : next(fd);
}

int hl_close_range(unsigned first, unsigned last, int flags)
{
	HL_FIND_NEXT(syscall);
	for (int held; (held = hl_held_find(first, last)) >= 0; first = (unsigned)held + 1) {
		if (first < (unsigned)held && next(HL_SYS_CLOSE_RANGE, first, held - 1, flags) < 0)
			return -1;
		if ((unsigned)held == last)
			return 0;
	}
	return (int)next(HL_SYS_CLOSE_RANGE, first, last, flags);
}

HL_EXPORT int close_range(unsigned first, unsigned last, int flags)
{
	return hl_close_range(first, last, flags);
}

HL_EXPORT void closefrom(int first)
{
	HL_FIND_NEXT(closefrom);
	int saved_errno = errno;

	first = HL_MAX(first, 0);
	if (hl_held_find((unsigned)first, ~0U) < 0 && next) {
		next(first);
	} else if (hl_close_range((unsigned)first, ~0U, 0) < 0) {
		for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end; fd++)
			close((int)fd);
	}
	errno = saved_errno;
}

HL_EXPORT int dup2(int fd, int target)
{
	HL_FIND_NEXT(dup2);
	if (is_held(target))
		hl_confine_vacate(target);
	return next(fd, target);
}

HL_EXPORT int dup3(int fd, int target, int flags)
{
	HL_FIND_NEXT(dup3);
	if (is_held(target))
		hl_confine_vacate(target);
	return next(fd, target, flags);
}
