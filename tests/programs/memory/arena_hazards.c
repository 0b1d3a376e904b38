/* Fills an arena where taps or scans could harm the program, in the scene that its argument names. */
#include "memory/arena.h"
#include "memory/forbid.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

/* glibc's own definition passes no hook, like a raw system call. */
static void forbid_mincore_unseen(void)
{
	forbid(SYS_mincore, SECCOMP_RET_TRAP,
	       (int (*)(int, ...))dlsym(dlopen("libc.so.6", RTLD_LAZY), "prctl"));
}

static void sandboxed(void)
{
	reserve();
	by_memset(8 * MIB);
	forbid(SYS_mincore, SECCOMP_RET_TRAP, prctl);
	by_allocator(12 * MIB);
}

static void sandboxed_unseen(void)
{
	reserve();
	by_memset(8 * MIB);
	forbid_mincore_unseen();
	by_allocator(12 * MIB);
}

static bool has_reopened, is_done;

static void *reopen_stdin(void *unused)
{
	while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
		close(0);
		sched_yield();
		CHECK(open("/dev/null", O_RDONLY) == 0);
		__atomic_store_n(&has_reopened, true, __ATOMIC_RELAXED);
	}
	return unused;
}

static void reopens_stdin(void)
{
	pthread_t thread;

	forbid_mincore_unseen();
	reserve();
	CHECK(pthread_create(&thread, NULL, reopen_stdin, NULL) == 0);
	while (!__atomic_load_n(&has_reopened, __ATOMIC_RELAXED))
		sched_yield();
	for (int i = 0; i < 128; i++)
		by_memset(MIB);
	__atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
}

static void fill_elsewhere(void)
{
	CHECK(mprotect(next, MIB, PROT_READ | PROT_WRITE) == 0 && madvise(next, MIB, MADV_DONTNEED) == 0);
	by_memset(2 * MIB);
	by_allocator(2 * MIB);
}

static void on_signal(int number)
{
	(void)number;
	fill_elsewhere();
}

static void *read_for_ever(void *fd)
{
	CHECK(read(*(int *)fd, bump(2 * MIB), 2 * MIB) < 0);
	return NULL;
}

/* With a block of zeros for its TLS, as Chromium's helper has. */
static int fill_without_tls(void *unused)
{
	struct timespec now;

	by_memset(2 * MIB);
	return unused || clock_gettime(CLOCK_MONOTONIC, &now) < 0;
}

/* A stack with a guard page below it. */
static stack_t small_stack(size_t size)
{
	size_t page = (size_t)getpagesize();
	char *start = map(NULL, page + size, PROT_READ | PROT_WRITE, MAP_STACK);

	CHECK(mprotect(start, page, PROT_NONE) == 0);
	return (stack_t){ .ss_sp = start + page, .ss_size = size };
}

/* Link with -z now: the loader needs more stack than the coroutine has. */
static void hazards(void)
{
	static ucontext_t caller, coroutine;
	stack_t for_signals = small_stack(SIGSTKSZ);
	pthread_t reader;
	int fds[2];
	void *result;

	reserve();
	errno = EDOM;
	fill_elsewhere();
	CHECK(errno == EDOM);
	CHECK(read(-1, next, 2 * MIB) == -1 && errno == EBADF);
	CHECK(madvise(arena + 1, MIB, MADV_DONTNEED) == -1 && errno == EINVAL);

	getcontext(&coroutine);
	coroutine.uc_stack = small_stack(1024);
	coroutine.uc_link = &caller;
	makecontext(&coroutine, fill_elsewhere, 0);
	swapcontext(&caller, &coroutine);

	CHECK(sigaltstack(&for_signals, NULL) == 0);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK }, NULL);
	raise(SIGUSR1);
	signal(SIGUSR2, on_signal);
	raise(SIGUSR2);

	if (vfork() == 0) {
		fill_elsewhere(); // NOLINT(clang-analyzer-unix.Vfork): programs do
		_exit(0);
	}
	wait(NULL);

	static char zeros[1 << 16] __attribute__((aligned(64)));
	stack_t for_clone = small_stack(1 << 16);
	int status;
	CHECK(clone(fill_without_tls, (char *)for_clone.ss_sp + for_clone.ss_size,
	            CLONE_VM | CLONE_VFORK | CLONE_SETTLS | SIGCHLD, NULL, NULL,
	            zeros + sizeof zeros / 2) > 0);
	CHECK(wait(&status) > 0 && status == 0);

	CHECK(pipe(fds) == 0 && pthread_create(&reader, NULL, read_for_ever, fds) == 0);
	pthread_cancel(reader);
	CHECK(pthread_join(reader, &result) == 0 && result == PTHREAD_CANCELED);
	by_read(4 * MIB);
}

static void overflow(void)
{
	static char small[16];
	volatile size_t size = 2 * MIB;

	reserve();
	__builtin___memset_chk(small, 0, size, sizeof small);
}

/* Position-independent code finds a function's address in the slot that a tap would take. */
STATIC_FRAME void *address_of_write(void)
{
	return (void *)write;
}

static void tells_of_taps(void)
{
	void *before = address_of_write();

	reserve();
	by_memset(4 * MIB);
	CHECK(write(1, "slot ", 5) == 5);
	puts(address_of_write() == before ? "kept" : "changed");
}

int main(int argc, char **argv)
{
	SCENE(sandboxed);
	SCENE(sandboxed_unseen);
	SCENE(reopens_stdin);
	SCENE(hazards);
	SCENE(overflow);
	SCENE(tells_of_taps);
	return 2;
}
