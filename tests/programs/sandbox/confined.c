/* Takes the steps that its arguments name, in order, as a daemon or a sandboxed program would:
 *
 *   work=N        leaks 2^N blocks of 100 bytes, each from a stack of its own below `branch`
 *   large         leaks 20 MiB in `large`
 *   user=HOW      becomes nobody by setuid, seteuid, setresuid, setfsuid or syscall
 *   no-caps       gives up all capabilities
 *   chroot=DIR, pivot=DIR (in a new mount namespace), landlock, nofile, fsize (limits of 0)
 *   allow=A,B...  installs a seccomp filter that kills for any other system call than these numbers
 *   deny=A,B...   one that kills for these; deny-all=A,B... does it for all threads, by seccomp()
 *   fail=A,B...   one that makes these fail with EPERM
 *   refused       asks for a filter that the kernel refuses
 *   strict        seccomp's strict mode
 *   fork          the child goes on, and the parent waits for it and exits; daemon: it does not wait
 *   serve=N       forks N children, one after the other. Each goes on, and the parent exits
 *   twin          forks, and both go on. Each waits for its children at the end
 *   exec, execve  runs itself with the other steps; execve with the environment that it started with
 *   threads       starts threads that allocate from ever new stacks; thread: takes the next step in one
 *   close=HOW     closes all descriptors above 2 by loop, closefrom or range
 *   reuse=FILE    puts FILE on descriptors 3 to 999
 *   reopen        closes and reopens stdin many times, and expects descriptor 0
 *   plugin=PATH   loads it and calls `plugin_entry`
 *   stderr=FILE   points stderr there
 *   wait          prints "waiting", and reads its input to the end
 *   kill, exit    ends by SIGKILL, or by the system call exit
 *   bus           stores to a mapping of an empty file
 */
#include "cases/case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { NOBODY = 65534 };

static void *volatile kept;
static int has_twin;
static char *first_environment[1024];

static FRAME void branch(unsigned path, int depth)
{
	if (depth == 0) {
		kept = malloc(100);
	} else if (path & 1) { /* two call sites, which the compiler must not merge */
		branch(path >> 1, depth - 1);
		__asm__ volatile("nop");
	} else {
		branch(path >> 1, depth - 1);
		__asm__ volatile("nop; nop");
	}
}

static FRAME void large(void)
{
	kept = malloc(20 << 20);
}

static void *keep_busy(void *unused)
{
	for (unsigned path = 0;; path++) {
		branch(path, 12);
		void *volatile block = malloc(2 << 20);
		free(block);
	}
	return unused;
}

static void become_nobody(const char *how)
{
	if (strcmp(how, "setuid") == 0)
		CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
	else if (strcmp(how, "seteuid") == 0)
		CHECK(seteuid(NOBODY) == 0);
	else if (strcmp(how, "setresuid") == 0)
		CHECK(setresuid(NOBODY, NOBODY, NOBODY) == 0);
	else if (strcmp(how, "setfsuid") == 0)
		CHECK(setfsuid(NOBODY) == 0);
	else
		CHECK(syscall(SYS_setuid, NOBODY) == 0);
}

static void add_filter(char *numbers, unsigned listed, unsigned others, unsigned flags)
{
	struct sock_filter steps[128] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0) };
	struct sock_fprog filter = { 1, steps };

	for (char *number; (number = strsep(&numbers, ","));) {
		steps[filter.len++] =
			(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, strtol(number, NULL, 10), 0, 1);
		steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, listed);
	}
	steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET, others);
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(flags ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0
	            : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void ask_for_bad_filters(void)
{
	struct sock_filter without_end[] = { BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
		                             BPF_STMT(BPF_LD | BPF_ABS, 0) };

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 2, without_end }) < 0 &&
	      errno == EINVAL);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno == EFAULT);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, 8L) < 0 && errno == EFAULT);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) < 0 && errno == EINVAL);
}

/* A kernel without Landlock leaves the process as it is. */
static void forbid_files(void)
{
	enum { CREATE_RULESET = 444, RESTRICT_SELF = 446 };
	uint64_t all_rights = (1 << 13) - 1;
	long rules = syscall(CREATE_RULESET, &all_rights, sizeof all_rights, 0);

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(rules < 0 || syscall(RESTRICT_SELF, rules, 0) == 0);
}

static void change_root(const char *folder)
{
	CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	CHECK(mount(folder, folder, NULL, MS_BIND, NULL) == 0 && chdir(folder) == 0);
	CHECK(syscall(SYS_pivot_root, ".", ".") == 0 && umount2(".", MNT_DETACH) == 0);
}

static void close_all(const char *how)
{
	if (strcmp(how, "closefrom") == 0)
		closefrom(3);
	else if (strcmp(how, "range") != 0 || close_range(3, ~0U, 0) != 0)
		for (int fd = 3; fd < 1024; fd++)
			close(fd);
}

static void reuse_descriptors(const char *path)
{
	int file = open(path, O_RDWR);

	for (int fd = 3; fd < 1000; fd++)
		CHECK(dup2(file, fd) == fd);
}

static void reopen_input(void)
{
	for (int i = 0; i < 100000; i++) {
		close(STDIN_FILENO);
		CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO);
	}
}

static void wait_for_input(void)
{
	char byte;

	CHECK(write(STDOUT_FILENO, "waiting\n", 8) == 8);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

static void leave_to_child(int waits)
{
	pid_t child = fork();
	int status = 0;

	CHECK(child >= 0);
	if (child == 0)
		return;
	CHECK(!waits || wait4(child, &status, 0, NULL) == child);
	exit(status != 0);
}

static void serve(long count)
{
	for (int status; count > 0; count--) {
		pid_t child = fork();
		if (child == 0)
			return;
		CHECK(child > 0 && wait4(child, &status, 0, NULL) == child && status == 0);
	}
	exit(0);
}

static void *take_step(void *text)
{
	char *value = text, *step = strsep(&value, "=");
	const unsigned kills = SECCOMP_RET_KILL_PROCESS, allows = SECCOMP_RET_ALLOW;
	struct __user_cap_header_struct capabilities = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const struct rlimit zero = { 0 };
	pthread_t thread;

	value = value ? value : step;
#define ON(name) else if (strcmp(step, name) == 0)
	if (strcmp(step, "work") == 0)
		for (unsigned depth = (unsigned)strtol(value, NULL, 10), path = 0; path < 1U << depth; path++)
			branch(path, (int)depth);
	ON("large") large();
	ON("user") become_nobody(value);
	ON("no-caps") CHECK(syscall(SYS_capset, &capabilities, (struct __user_cap_data_struct[2]){ 0 }) == 0);
	ON("chroot") CHECK(chroot(value) == 0 && chdir("/") == 0);
	ON("pivot") change_root(value);
	ON("landlock") forbid_files();
	ON("nofile") CHECK(setrlimit(RLIMIT_NOFILE, &zero) == 0);
	ON("fsize") CHECK(prlimit(0, RLIMIT_FSIZE, &zero, NULL) == 0);
	ON("allow") add_filter(value, allows, kills, 0);
	ON("deny") add_filter(value, kills, allows, 0);
	ON("deny-all") add_filter(value, kills, allows, SECCOMP_FILTER_FLAG_TSYNC);
	ON("fail") add_filter(value, SECCOMP_RET_ERRNO | EPERM, allows, 0);
	ON("refused") ask_for_bad_filters();
	ON("strict") CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	ON("fork") leave_to_child(1);
	ON("serve") serve(strtol(value, NULL, 10));
	ON("twin") has_twin = fork() > 0 || has_twin;
	ON("daemon") leave_to_child(0);
	ON("threads") for (int i = 0; i < 2; i++) CHECK(pthread_create(&thread, NULL, keep_busy, NULL) == 0);
	ON("close") close_all(value);
	ON("reuse") reuse_descriptors(value);
	ON("reopen") reopen_input();
	ON("plugin") kept = ((void *(*)(void))dlsym(dlopen(value, RTLD_NOW), "plugin_entry"))();
	ON("stderr") CHECK(dup2(open(value, O_WRONLY), STDERR_FILENO) == STDERR_FILENO);
	ON("wait") wait_for_input();
	ON("kill") raise(SIGKILL);
	ON("bus") * (volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
	ON("exit") syscall(SYS_exit, 0);
	else CHECK(!"a known step");
	return NULL;
}

int main(int argc, char **argv)
{
	char *program = argv[0];

	for (int i = 0; environ[i] && i < 1023; i++)
		first_environment[i] = environ[i];
	for (int i = 1; i < argc; i++) {
		pthread_t thread;

		if (strncmp(argv[i], "exec", 4) == 0) {
			char **environment = argv[i][4] ? first_environment : environ;
			argv[i] = program;
			CHECK(execve(program, argv + i, environment) == 0);
		} else if (strcmp(argv[i], "thread") == 0) {
			CHECK(pthread_create(&thread, NULL, take_step, argv[++i]) == 0 &&
			      pthread_join(thread, NULL) == 0);
		} else {
			take_step(argv[i]);
		}
	}
	while (has_twin && wait(NULL) > 0)
		continue;
	return 0;
}
