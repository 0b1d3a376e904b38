/* Takes memory from mappings of its own, in the scene that its argument names. Compile it with -fno-builtin.
 */
#include "cases/case.h"
#include "heapline.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static char *arena, *next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static inline __attribute__((always_inline)) char *map(void *at, size_t size, int access, int flags)
{
	char *start = mmap(at, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);

	CHECK(start != MAP_FAILED);
	/* Whatever the system's default, so that sizes are exact. No tap sees a raw call. */
	syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
	return start;
}

STATIC_FRAME void reserve(void)
{
	arena = next = map(NULL, 256 * MIB, PROT_READ | PROT_WRITE, 0);
}

static char *bump(size_t size)
{
	return __atomic_fetch_add(&next, (ptrdiff_t)size, __ATOMIC_RELAXED);
}

/* Like the slow path of jemalloc. */
STATIC_FRAME char *take_locked(size_t size)
{
	while (pthread_mutex_trylock(&lock) != 0)
		continue;
	char *block = bump(size);
	pthread_mutex_unlock(&lock);
	return block;
}

/* With no call that heapline could see. */
STATIC_FRAME void touch(volatile char *start, size_t size)
{
	for (size_t i = 0; i < size; i += 1024)
		start[i] = 1;
}

STATIC_FRAME void by_memset(size_t size)
{
	memset(bump(size), 1, size);
}

STATIC_FRAME void by_read(size_t size)
{
	int fd = open("/dev/zero", O_RDONLY);

	CHECK(read(fd, bump(size), size) == (ssize_t)size);
	close(fd);
}

STATIC_FRAME void by_allocator(size_t size)
{
	touch(take_locked(size), size);
}

STATIC_FRAME void by_small_blocks(size_t size)
{
	for (size_t i = 0; i < size / 256; i++)
		*take_locked(256) = 1;
}

STATIC_FRAME void by_small_copies(size_t size)
{
	static const char record[128] = "record";

	for (size_t i = 0; i < size / sizeof record; i++)
		memcpy(bump(sizeof record), record, sizeof record);
}

STATIC_FRAME void beside_malloc(size_t size)
{
	for (size_t i = 0; i < size / 4096; i++) {
		touch(bump(4096), 4096);
		free(malloc(4096));
	}
}

static void lines(void)
{
	reserve();
	by_memset(8 * MIB);
	by_allocator(12 * MIB);
	by_read(16 * MIB);
	by_small_copies(20 * MIB);
	by_small_blocks(24 * MIB);
}

static void with_malloc(void)
{
	reserve();
	by_memset(8 * MIB);
	beside_malloc(128 * MIB);
}

STATIC_FRAME char *first_buffer(size_t size)
{
	return map(NULL, size, PROT_READ | PROT_WRITE, 0);
}

STATIC_FRAME char *second_buffer(size_t size)
{
	return map(NULL, size, PROT_READ | PROT_WRITE, 0);
}

STATIC_FRAME char *populated_buffer(size_t size)
{
	return map(NULL, size, PROT_READ | PROT_WRITE, MAP_POPULATE);
}

static void buffers(void)
{
	char *first = first_buffer(16 * MIB), *second = second_buffer(8 * MIB);

	touch(first, 4 * MIB);
	touch(second, 8 * MIB);
	populated_buffer(2 * MIB);
	raise(SIGKILL);
}

static void releases(void)
{
	reserve();
	by_memset(32 * MIB);
	CHECK(munmap(arena, 1 * MIB) == 0);
	CHECK(madvise(arena + 2 * MIB, 2 * MIB, MADV_DONTNEED) == 0);
	map(arena + 5 * MIB, 4 * MIB, PROT_NONE, MAP_FIXED);
	/* Of these 12 MiB, 4 move. */
	CHECK(mremap(arena + 10 * MIB, 12 * MIB, 4 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, arena + 101 * MIB) !=
	      MAP_FAILED);
	by_read(4 * MIB);
	raise(SIGKILL);
}

static void unseen_release(void)
{
	reserve();
	by_memset(8 * MIB);
	CHECK(syscall(SYS_madvise, arena, 6 * MIB, MADV_DONTNEED) == 0);
}

STATIC_FRAME void on_even_pages(size_t size, size_t page)
{
	take_locked(0);
	for (size_t i = 0; i < size; i += 2 * page)
		touch(arena + i, page);
}

static void alternating(void)
{
	reserve();
	on_even_pages(32 * MIB, (size_t)getpagesize());
	by_memset(32 * MIB);
	CHECK(munmap(arena, 8 * MIB) == 0);
}

static void forks(void)
{
	reserve();
	by_memset(8 * MIB);
	if (fork() == 0) {
		CHECK(munmap(arena, 2 * MIB) == 0);
		by_read(4 * MIB);
		_exit(0);
	}
	wait(NULL);
}

static bool is_done;

STATIC_FRAME void *wake_often(void *unused)
{
	while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
		take_locked(0);
		poll(NULL, 0, 1);
	}
	return unused;
}

STATIC_FRAME void *work(void *size)
{
	by_allocator((size_t)size);
	take_locked(0);
	return NULL;
}

static void threads(void)
{
	pthread_t idle, worker;

	reserve();
	CHECK(pthread_create(&idle, NULL, wake_often, NULL) == 0);
	CHECK(pthread_create(&worker, NULL, work, (void *)(48 * MIB)) == 0);
	by_small_blocks(24 * MIB);
	pthread_join(worker, NULL);
	__atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
	pthread_join(idle, NULL);
}

STATIC_FRAME void open_part(char *start, size_t size)
{
	CHECK(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
	touch(start, size);
}

static void vast(void)
{
	size_t size = (size_t)64 << 30;
	char *start = map(NULL, size, PROT_NONE, 0);

	open_part(start + size - 64 * MIB, 8 * MIB);
	next = start + size / 2;
	CHECK(syscall(SYS_mprotect, next, 16 * MIB, PROT_READ | PROT_WRITE) == 0);
	by_allocator(16 * MIB);
}

static void only_read(void)
{
	reserve();
	for (size_t i = 0; i < 256 * MIB; i += 4096)
		CHECK(((volatile char *)arena)[i] == 0);
	by_allocator(8 * MIB);
}

static void huge_pages(void)
{
	reserve();
	madvise(arena, 256 * MIB, MADV_HUGEPAGE);
	next += -(uintptr_t)next % (2 * MIB);
	by_allocator(32 * MIB);
	by_memset(16 * MIB);
	by_small_blocks(48 * MIB);
}

static void forbid_mincore(int (*install)(int option, ...))
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(install(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(install(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, steps }) == 0);
}

/* glibc's own definition passes no hook, like a raw system call. */
static void forbid_mincore_unseen(void)
{
	forbid_mincore((int (*)(int, ...))dlsym(dlopen("libc.so.6", RTLD_LAZY), "prctl"));
}

static void sandboxed(void)
{
	reserve();
	by_memset(8 * MIB);
	forbid_mincore(prctl);
	by_allocator(12 * MIB);
}

static void sandboxed_unseen(void)
{
	reserve();
	by_memset(8 * MIB);
	forbid_mincore_unseen();
	by_allocator(12 * MIB);
}

static bool has_reopened;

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

STATIC_FRAME void fill_between(size_t size, bool pauses)
{
	pauses ? usleep(1) : clock();
	touch(bump(size), size);
	pauses ? usleep(1) : clock();
}

STATIC_FRAME void timed(size_t size)
{
	fill_between(size, false);
}

STATIC_FRAME void with_pauses(size_t size)
{
	fill_between(size, true);
}

static void plain_loops(void)
{
	reserve();
	timed(16 * MIB);
	with_pauses(8 * MIB);
}

static void spike(void)
{
	reserve();
	by_small_blocks(64 * MIB);
	for (size_t at = 0; at < 64 * MIB; at += 64 << 10)
		CHECK(madvise(arena + at, 64 << 10, MADV_DONTNEED) == 0);
}

static void dumps(void)
{
	reserve();
	by_allocator(8 * MIB);
	heapline_dump("first");
	by_allocator(16 * MIB);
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
#define SCENE(name) \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	return name(), 0
	SCENE(lines);
	SCENE(with_malloc);
	SCENE(buffers);
	SCENE(releases);
	SCENE(unseen_release);
	SCENE(alternating);
	SCENE(forks);
	SCENE(threads);
	SCENE(vast);
	SCENE(only_read);
	SCENE(huge_pages);
	SCENE(sandboxed);
	SCENE(sandboxed_unseen);
	SCENE(reopens_stdin);
	SCENE(plain_loops);
	SCENE(spike);
	SCENE(dumps);
	SCENE(hazards);
	SCENE(overflow);
	SCENE(tells_of_taps);
	return 2;
}
