#include "common/sys.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

long hl_sys_call(long number, long a, long b, long c, long d, long e, long f)
{
	int saved_errno = errno;
	long result = syscall(number, a, b, c, d, e, f);

	if (result == -1)
		result = -errno;
	errno = saved_errno;
	return result;
}

long hl_sys_read_file(const char *path, char *buffer, size_t capacity)
{
	int fd = hl_sys_open(path, O_RDONLY | O_NONBLOCK);
	long length = fd;

	if (fd >= 0) {
		do
			length = HL_SYS(SYS_read, fd, buffer, capacity - 1);
		while (length == -EINTR);
		hl_sys_close(fd);
	}
	buffer[length > 0 ? length : 0] = '\0';
	return length;
}

long hl_sys_read_link(const char *path, char *buffer, size_t capacity)
{
	long length = HL_SYS(SYS_readlinkat, AT_FDCWD, path, buffer, capacity - 1);

	buffer[length > 0 ? length : 0] = '\0';
	return length;
}

struct held_signals {
	uint64_t old_mask, already_pending;
};

static struct held_signals hold_write_signals(void)
{
	uint64_t raised_by_writes = HL_SIGNAL_BIT(SIGPIPE) | HL_SIGNAL_BIT(SIGXFSZ) | HL_SIGNAL_BIT(SIGTTOU);
	struct held_signals held = { 0 };

	HL_SYS(SYS_rt_sigprocmask, SIG_BLOCK, &raised_by_writes, &held.old_mask, sizeof(uint64_t));
	if (held.old_mask & raised_by_writes)
		HL_SYS(SYS_rt_sigpending, &held.already_pending, sizeof(uint64_t));
	return held;
}

/* Takes back the signal that came with `result`, unless the program had one waiting itself. */
static int release_write_signals(const struct held_signals *held, long result)
{
	uint64_t raised = result == -EPIPE   ? HL_SIGNAL_BIT(SIGPIPE)
	                  : result == -EFBIG ? HL_SIGNAL_BIT(SIGXFSZ)
	                                     : 0;
	struct timespec no_wait = { 0 };

	if (raised & ~held->already_pending)
		HL_SYS(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof(uint64_t));
	HL_SYS(SYS_rt_sigprocmask, SIG_SETMASK, &held->old_mask, NULL, sizeof(uint64_t));
	return result < 0 ? (int)result : 0;
}

static bool becomes_writable(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLOUT };
	struct timespec patience = { .tv_sec = 1 };

	return HL_SYS(SYS_ppoll, &wanted, 1, &patience, NULL, sizeof(uint64_t)) > 0;
}

int hl_sys_write_all(int fd, const void *bytes, size_t count)
{
	struct held_signals held = hold_write_signals();
	long result = 0;

	for (size_t done = 0; done < count && result >= 0; done += result > 0 ? (size_t)result : 0) {
		result = HL_SYS(SYS_write, fd, (const char *)bytes + done, count - done);
		if (result == 0)
			result = -EIO;
		else if (result == -EINTR || (result == -EAGAIN && becomes_writable(fd)))
			result = 0;
	}
	return release_write_signals(&held, result);
}

int hl_sys_reserve(int fd, uint64_t offset, uint64_t count)
{
	struct held_signals held = hold_write_signals();
	long result;

	do
		result = HL_SYS(SYS_fallocate, fd, 0, offset, count);
	while (result == -EINTR);
	return release_write_signals(&held, result);
}
