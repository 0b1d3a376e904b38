/* sys.h: raw system calls. They leave errno alone, are no cancellation points, and bypass libraries that wrap
 * open or write. A failure is a negative errno. Safe in a signal handler. */
#ifndef HL_COMMON_SYS_SYS_H
#define HL_COMMON_SYS_SYS_H

#include "common/sys/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Older headers lack these. The numbers from 424 on are the same on all machines. */
enum { HL_SYS_CLOSE_RANGE = 436, HL_SYS_OPENAT2 = 437, HL_SYS_LANDLOCK_RESTRICT_SELF = 446 };

long hl_sys_call(long number, long a, long b, long c, long d, long e, long f);

/* glibc's syscall, by which all calls are made. The declarations from here to the blank line serve
 * base/sandbox/gate.h. */
extern HL_HIDDEN long (*hl_sys_entry)(long number, ...);
/* If this is set, hl_sys_call hands each call to it. It may then use hl_sys_unchecked. */
extern HL_HIDDEN long (*hl_sys_gate)(long number, const long arguments[6]);
long hl_sys_unchecked(long number, const long arguments[6]);
/* Calls in progress are counted, in one of two counters. This makes new calls use the other counter, and
 * returns the old one, which therefore drains to 0 however busy the threads are. */
const int *hl_sys_switch_counter(void);
/* Resets the counters in a forked child, where the calls of other threads never end. */
void hl_sys_forget_other_threads(void);

#define HL_SYS_PADDED(number, a, b, c, d, e, f, ...) \
	hl_sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* HL_SYS(SYS_close, fd) */
#define HL_SYS(...) HL_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Signal sets as the kernel has them: one bit for each. */
#define HL_SIGNAL_BIT(number) (1ULL << ((number)-1))

static inline int hl_sys_open(const char *path, int flags)
{
	return (int)HL_SYS(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

static inline int hl_sys_close(int fd)
{
	return (int)HL_SYS(SYS_close, fd);
}

static inline int hl_sys_stat(const char *path, struct stat *status)
{
	*status = (struct stat){ 0 };
	return (int)HL_SYS(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

static inline int hl_sys_fstat(int fd, struct stat *status)
{
	*status = (struct stat){ 0 };
	return (int)HL_SYS(SYS_fstat, fd, status);
}

static inline bool hl_sys_exists(const char *path)
{
	return HL_SYS(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
}

static inline int hl_sys_unlink(const char *path)
{
	return (int)HL_SYS(SYS_unlinkat, AT_FDCWD, path, 0);
}

static inline int hl_sys_rename(const char *from, const char *to)
{
	return (int)HL_SYS(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}

static inline int hl_sys_getpid(void)
{
	return (int)HL_SYS(SYS_getpid);
}

/* For less than a second. A signal ends it early. */
static inline void hl_sys_sleep(long nanoseconds)
{
	HL_SYS(SYS_nanosleep, &(struct timespec){ .tv_nsec = nanoseconds }, NULL);
}

static inline uint64_t hl_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* sigprocmask. Returns the old mask, or 0 if the call is refused. */
uint64_t hl_sys_mask(int how, uint64_t signals);

/* The soft limit of a resource such as RLIMIT_STACK. */
uint64_t hl_sys_limit(int resource, uint64_t if_unknown);

/* Both end what they read with a NUL, and return its length. A longer file is cut. */
long hl_sys_read_file(const char *path, char *buffer, size_t capacity);
long hl_sys_read_link(const char *path, char *buffer, size_t capacity);

/* These never raise SIGPIPE or SIGXFSZ, which would end the program. Under a seccomp filter that keeps them
 * from blocking those signals, hl_sys_write_all writes only to a terminal or a file with no size limit, and
 * the others fail. */
int hl_sys_write_all(int fd, const void *bytes, size_t count);
int hl_sys_write_at(int fd, uint64_t offset, const void *bytes, size_t count);
int hl_sys_reserve(int fd, uint64_t offset, uint64_t count);

#endif
