/* Functions that objects compiled for a newer glibc call, and glibc 2.17 does not export. Only the archive's
 * programs link this. <sys/stat.h> is left out, since an old one defines these names inline. On 64-bit
 * processors, its struct is the kernel's. */
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_memfd_create
#if defined(__x86_64__)
#define SYS_memfd_create 319
#elif defined(__aarch64__)
#define SYS_memfd_create 279
#endif
#endif

int fstatat(int folder, const char *path, void *status, int flags);
int stat(const char *path, void *status);
int lstat(const char *path, void *status);
int fstat(int fd, void *status);
int memfd_create(const char *name, unsigned flags);

int fstatat(int folder, const char *path, void *status, int flags)
{
	return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

int stat(const char *path, void *status)
{
	return fstatat(AT_FDCWD, path, status, 0);
}

int lstat(const char *path, void *status)
{
	return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int fstat(int fd, void *status)
{
	return (int)syscall(SYS_fstat, fd, status);
}

int memfd_create(const char *name, unsigned flags)
{
	return (int)syscall(SYS_memfd_create, name, flags);
}
