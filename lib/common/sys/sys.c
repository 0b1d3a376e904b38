#include "common/sys/sys.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

long (*hl_sys_entry)(long number, ...) = syscall;
long (*hl_sys_gate)(long number, const long arguments[6]);

static struct {
	int count[2];
	unsigned counter;
} in_progress;

long hl_sys_unchecked(long number, const long arguments[6])
{
	int saved_errno = errno;
	long result = HL_LOAD(hl_sys_entry)(number, arguments[0], arguments[1], arguments[2], arguments[3],
	                                    arguments[4], arguments[5]);

	if (result == -1)
		result = -errno;
	errno = saved_errno;
	return result;
}

long hl_sys_call(long number, long a, long b, long c, long d, long e, long f)
{
	const long arguments[6] = { a, b, c, d, e, f };
	int *count = &in_progress.count[HL_LOAD(in_progress.counter) % 2];
	/* These calls do not return, and a child that shares this memory would leave them counted for
	 * ever. */
	int step = number != SYS_execve && number != SYS_exit;

	__atomic_add_fetch(count, step, __ATOMIC_SEQ_CST);
	long (*gate)(long, const long[6]) = __atomic_load_n(&hl_sys_gate, __ATOMIC_SEQ_CST);
	long result = (gate ? gate : hl_sys_unchecked)(number, arguments);
	__atomic_sub_fetch(count, step, __ATOMIC_RELEASE);
	return result;
}

const int *hl_sys_switch_counter(void)
{
	return &in_progress.count[__atomic_fetch_add(&in_progress.counter, 1, __ATOMIC_SEQ_CST) % 2];
}

void hl_sys_forget_other_threads(void)
{
	in_progress.count[0] = in_progress.count[1] = 0;
}

uint64_t hl_sys_mask(int how, uint64_t signals)
{
	uint64_t before = 0;

	HL_SYS(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
	return before;
}

uint64_t hl_sys_limit(int resource, uint64_t if_unknown)
{
	struct rlimit64 limit = { .rlim_cur = if_unknown };

	HL_SYS(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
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
	int error; /* 0, or why they could not be blocked */
};

static struct held_signals hold_write_signals(void)
{
	uint64_t raised_by_writes = HL_SIGNAL_BIT(SIGPIPE) | HL_SIGNAL_BIT(SIGXFSZ) | HL_SIGNAL_BIT(SIGTTOU);
	struct held_signals held = { 0 };

	held.error = (int)HL_SYS(SYS_rt_sigprocmask, SIG_BLOCK, &raised_by_writes, &held.old_mask,
	                         sizeof(uint64_t));
	if (held.old_mask & raised_by_writes)
		HL_SYS(SYS_rt_sigpending, &held.already_pending, sizeof(uint64_t));
	return held;
}

/* Unblocks the signals. First it discards the one that the failed write raised, unless the program already
 * had it pending. */
static int release_write_signals(const struct held_signals *held, long result)
{
	uint64_t raised = result == -EPIPE   ? HL_SIGNAL_BIT(SIGPIPE)
	                  : result == -EFBIG ? HL_SIGNAL_BIT(SIGXFSZ)
	                                     : 0;
	struct timespec no_wait = { 0 };
	uint64_t mask = held->old_mask;

	/* If a seccomp filter forbids discarding it, the signal has to stay blocked. */
	if (raised & ~held->already_pending &&
	    HL_SYS(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof(uint64_t)) == -EPERM)
		mask |= raised;
	if (!held->error)
		hl_sys_mask(SIG_SETMASK, mask);
	return result < 0 ? (int)result : 0;
}

static bool becomes_writable(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLOUT };
	struct timespec patience = { .tv_sec = 1 };

	return HL_SYS(SYS_ppoll, &wanted, 1, &patience, NULL, sizeof(uint64_t)) > 0;
}

/* Whether a pending signal can be discarded. The probe waits for an empty set, and so changes nothing. */
static bool may_take_signals(void)
{
	return !HL_LOAD(hl_sys_gate) || HL_SYS(SYS_rt_sigtimedwait, &(uint64_t){ 0 }, NULL,
	                                       &(struct timespec){ 0 }, sizeof(uint64_t)) != -EPERM;
}

/* Pipes and sockets can raise SIGPIPE, and a file with a size limit can raise SIGXFSZ. */
static bool can_raise_signal(int fd)
{
	struct stat status;

	hl_sys_fstat(fd, &status);
	return S_ISREG(status.st_mode) ? hl_sys_limit(RLIMIT_FSIZE, 0) != RLIM_INFINITY
	                               : !S_ISCHR(status.st_mode);
}

/* `number` is write, which ignores the offset, or pwrite64. */
static int write_by(long number, int fd, uint64_t offset, const void *bytes, size_t count)
{
	struct held_signals held = hold_write_signals();
	long result = held.error;

	if (number == SYS_write)
		result = (held.error || !may_take_signals()) && can_raise_signal(fd) ? -EPERM : 0;

	for (size_t done = 0; done < count && result >= 0; done += result > 0 ? (size_t)result : 0) {
		result = HL_SYS(number, fd, (const char *)bytes + done, count - done, offset + done);
		if (result == 0)
			result = -EIO;
		else if (result == -EINTR || (result == -EAGAIN && becomes_writable(fd)))
			result = 0;
	}
	return release_write_signals(&held, result);
}

int hl_sys_write_all(int fd, const void *bytes, size_t count)
{
	return write_by(SYS_write, fd, 0, bytes, count);
}

int hl_sys_write_at(int fd, uint64_t offset, const void *bytes, size_t count)
{
	return write_by(SYS_pwrite64, fd, offset, bytes, count);
}

int hl_sys_reserve(int fd, uint64_t offset, uint64_t count)
{
	struct held_signals held = hold_write_signals();
	long result;

	do
		result = held.error ? held.error : HL_SYS(SYS_fallocate, fd, 0, offset, count);
	while (result == -EINTR);
	return release_write_signals(&held, result);
}
