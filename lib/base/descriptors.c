#include "base/descriptors.h"

#include "base/compiler.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <sched.h>
#include <sys/resource.h>

/* Older headers lack these constants. The numbers are the same on all machines. */
enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438, UNSHARE_FIRST = 2 };

static long detached_tid;

void hl_descriptors_close_all(void)
{
	enum { MOST_TRIED = 1 << 16 };
	struct rlimit limit = { 0 };

	if (HL_SYS(HL_SYS_CLOSE_RANGE, 0, ~0U, 0) == 0)
		return;
	HL_SYS(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = 0; fd < limit.rlim_cur && fd < MOST_TRIED; fd++)
		hl_sys_close((int)fd);
}

static bool leave_table(void)
{
	if (HL_SYS(HL_SYS_CLOSE_RANGE, 0, ~0U, UNSHARE_FIRST) == 0)
		return true;
	if (HL_SYS(SYS_unshare, CLONE_FILES) < 0)
		return false;
	hl_descriptors_close_all();
	return true;
}

void hl_descriptors_detach(void)
{
	if (leave_table())
		HL_STORE(detached_tid, HL_SYS(SYS_gettid));
}

bool hl_descriptors_are_detached(void)
{
	return HL_LOAD(detached_tid) && HL_LOAD(detached_tid) == HL_SYS(SYS_gettid);
}

int hl_descriptors_borrow(int fd)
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
