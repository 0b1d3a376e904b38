/* Does what real programs do with the functions that heapline hooks, and exits with 0 if each works as it
 * does without heapline. The argument names one of the functions below. */
#include "cases/case.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static _Alignas(64) char stack[64 << 10];
static void *volatile kept;
static const char *mount_point; /* of the working directory */

static void await_success(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* From here on, heapline holds descriptors. */
static void confine(void)
{
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }) == 0);
}

/* It cannot fail: that would set errno. */
static int use_hooks(void *unused)
{
	struct rlimit few = { 64, 64 };

	(void)unused;
	if (getuid() == 0 && (chroot("/") != 0 || syscall(SYS_chroot, "/") != 0))
		_exit(1);
	_exit(setrlimit(RLIMIT_NOFILE, &few) || dup2(STDERR_FILENO, 56) != 56 || close(56) || close(0));
}

/* Chromium calls chroot in such a child. */
static void child_without_tls(void)
{
	static _Alignas(64) char zeros[64 << 10];
	void **tls = (void **)(zeros + sizeof zeros / 2);

#ifdef __x86_64__
	tls[2] = tls; /* the thread's descriptor, which close reads from glibc 2.41 on */
#endif
	confine();
	await_success(clone(use_hooks, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD,
	                    NULL, NULL, tls));
}

static bool closes_one(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int found = 0;

	CHECK(folder);
	for (struct dirent *entry; !found && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		found = fd > STDERR_FILENO && fd != dirfd(folder) ? fd : 0;
	}
	CHECK(!found || close(found) == 0);
	closedir(folder);
	return found;
}

/* LXC lists its descriptors anew after each one that it closes. */
static void close_until_none_is_left(void)
{
	confine();
	for (int rounds = 0; closes_one(); rounds++)
		CHECK(rounds < 10000);
}

/* A mount cannot be made read-only while a file is open for writing through it. */
static int change_mounts(void *unused)
{
	kept = malloc(200);
	CHECK(chroot("/") == 0);
	CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount(NULL, mount_point, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL) == 0);
	_exit(unused != NULL);
}

static void child_with_own_mounts(void)
{
	await_success(clone(change_mounts, stack + sizeof stack, CLONE_NEWNS | SIGCHLD, NULL));
}

static void bad_pointers(void)
{
	sigset_t *bad = (sigset_t *)8, none;

	sigemptyset(&none);
	CHECK(sigprocmask(SIG_BLOCK, &none, bad) < 0 && errno == EFAULT);
	CHECK(pthread_sigmask(SIG_BLOCK, NULL, bad) == EFAULT);
}

int main(int argc, char **argv)
{
	CHECK(argc >= 2);
	mount_point = argv[2];
	kept = malloc(100);
#define ON(name) \
	if (strcmp(argv[1], #name) == 0) \
	return name(), 0
	ON(child_without_tls);
	ON(close_until_none_is_left);
	ON(child_with_own_mounts);
	ON(bad_pointers);
	return 2;
}
