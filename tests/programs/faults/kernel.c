/* Preloaded behind libheapline.so, which makes all its system calls through syscall(). It fakes a kernel in
 * trouble for heapline alone, as FAULT says:
 *
 *   mmap N      the Nth mapping fails, and "injected" is printed;  mmap+ N: so do all later ones
 *   disk N      the disk is full after N reservations
 *   low-bytes N, low-inodes N   of a million blocks or inodes, N are free while there is a file "low"
 *   nfs         files are on NFS
 *   no-proc     there is no /proc
 *   old         the kernel cannot wipe a page at fork
 */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static long call_kernel(long number, const long *a)
{
	register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return number;
}

static bool starts(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static long fake(const char *fault, long number, const long *a)
{
	enum { NFS = 0x6969, WIPE_ON_FORK = 18 };
	static long count;
	long n = strchr(fault, ' ') ? atol(strchr(fault, ' ')) : 0;

	if (starts(fault, "mmap") && (number == SYS_mmap || number == SYS_mremap)) {
		if (++count == n && write(2, "injected\n", 9) < 0)
			abort();
		if (count == n || (count > n && starts(fault, "mmap+")))
			return -ENOMEM;
	}
	if (starts(fault, "disk") && number == SYS_fallocate && ++count > n)
		return -ENOSPC;
	if (starts(fault, "no-proc") && (number == SYS_openat || number == SYS_readlinkat) &&
	    starts((const char *)a[1], "/proc"))
		return -ENOENT;
	if (starts(fault, "old") && number == SYS_madvise && a[2] == WIPE_ON_FORK)
		return -EINVAL;
	long result = call_kernel(number, a);
	if (starts(fault, "nfs") && number == SYS_fstatfs)
		((struct statfs *)a[1])->f_type = NFS;
	if (starts(fault, "low") && (number == SYS_fstatfs || number == SYS_statfs) && result == 0) {
		struct statfs *system = (struct statfs *)a[1];
		system->f_blocks = system->f_files = 1000000;
		system->f_bavail = system->f_ffree = 500000;
		if (access("low", F_OK) == 0)
			*(starts(fault, "low-bytes") ? &system->f_bavail : &system->f_ffree) = n;
	}
	return result;
}

long syscall(long number, ...)
{
	const char *fault = getenv("FAULT");
	long arguments[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	long result = fake(fault ? fault : "", number, arguments);
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}
