#include "base/descriptors.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <sched.h>

/* Older headers lack these constants. The numbers are the same on all machines. */
enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438, UNSHARE_FIRST = 2 };

static long detached_tid;

void hl_descriptors_close_all(void)
{
	enum { MOST_TRIED = 1 << 16 };

	if (HL_SYS(HL_SYS_CLOSE_RANGE, 0, ~0U, 0) == 0)
		return;
	for (uint64_t fd = 0, limit = hl_sys_limit(RLIMIT_NOFILE, 0); fd < limit && fd < MOST_TRIED; fd++)
		hl_sys_close((int)fd);
}

void hl_descriptors_detach(void)
{
	if (HL_SYS(HL_SYS_CLOSE_RANGE, 0, ~0U, UNSHARE_FIRST) != 0) {
		if (HL_SYS(SYS_unshare, CLONE_FILES) < 0)
			return;
		hl_descriptors_close_all();
	}
	HL_STORE(detached_tid, HL_SYS(SYS_gettid));
}

/* For the detached thread: returns its own copy of the program's descriptor `fd`, or a negative number. */
static int borrow(int fd)
{
	int process = (int)HL_SYS(PIDFD_OPEN, hl_sys_getpid(), 0);
	int copy = (int)HL_SYS(PIDFD_GETFD, process, fd, 0);
	char path[32];
	struct stat status;

	hl_sys_close(process);
	if (copy >= 0)
		return copy;
	/* A file that is opened anew would not share the program's position in it. */
	if (hl_sys_stat(HL_SNPRINTF(path, "/proc/self/fd/%d", fd), &status) < 0 || S_ISREG(status.st_mode))
		return copy;
	return hl_sys_open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK);
}

static bool leads_to_file(const struct hl_saved_fd *saved, int fd)
{
	return hl_file_id_equal(hl_file_id_of(fd), saved->file);
}

void hl_saved_fd_hold(struct hl_saved_fd *saved)
{
	static const int lowest[] = { HL_HIGH_DESCRIPTOR, 3 };

	if (saved->copy || !leads_to_file(saved, saved->fd))
		return;
	for (size_t i = 0; i < sizeof lowest / sizeof *lowest && !saved->copy; i++) {
		long copy = HL_SYS(SYS_fcntl, saved->fd, F_DUPFD_CLOEXEC, lowest[i]);
		saved->copy = copy > 0 ? (int)copy : 0;
	}
}

void hl_saved_fd_release(struct hl_saved_fd *saved)
{
	if (saved->copy && leads_to_file(saved, saved->copy))
		hl_sys_close(saved->copy);
	saved->copy = 0;
}

/* Borrows the descriptor for one write only: a copy that stayed would keep a pipe open. */
static int write_to_borrowed(const struct hl_saved_fd *saved, const struct hl_strbuf *text)
{
	int fd = borrow(saved->fd);
	int result = leads_to_file(saved, fd) ? hl_sys_write_all(fd, text->data, text->length) : -EBADF;

	hl_sys_close(fd);
	return result;
}

int hl_saved_fd_write(const struct hl_saved_fd *saved, const struct hl_strbuf *text)
{
	if (HL_LOAD(detached_tid) && HL_LOAD(detached_tid) == HL_SYS(SYS_gettid))
		return write_to_borrowed(saved, text);
	if (leads_to_file(saved, saved->fd))
		return hl_sys_write_all(saved->fd, text->data, text->length);
	if (saved->copy && leads_to_file(saved, saved->copy))
		return hl_sys_write_all(saved->copy, text->data, text->length);
	return -EBADF;
}

int hl_descriptor_move_high(int fd)
{
	int high = fd < 0 ? fd : (int)HL_SYS(SYS_fcntl, fd, F_DUPFD_CLOEXEC, HL_HIGH_DESCRIPTOR);

	if (high < 0)
		return fd;
	hl_sys_close(fd);
	return high;
}
