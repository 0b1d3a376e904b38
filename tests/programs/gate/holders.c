/* Holds 48 MiB in the way that its argument names, beside a heap of 1 MiB. */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <heapline.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, SIZE = 48 * MIB, PAGE = 4096, ACCESS = PROT_READ | PROT_WRITE };

static char globals[SIZE];
static void *volatile kept;

static void *fill(void *memory, size_t size)
{
	kept = memset(memory, 1, size);
	return memory;
}

static __attribute__((noinline)) void *reserve(size_t size, int flags)
{
	return kept = mmap(NULL, size, ACCESS, flags | MAP_ANONYMOUS, -1, 0);
}

static void arena(void)
{
	fill(reserve(1 << 30, MAP_PRIVATE | MAP_NORESERVE), SIZE);
}

static void unmapped_arena(void)
{
	munmap(fill(reserve(SIZE, MAP_PRIVATE), SIZE), SIZE);
}

static void purged_arena(void)
{
	madvise(fill(reserve(SIZE, MAP_PRIVATE), SIZE), SIZE, MADV_DONTNEED);
}

static void large_block(void)
{
	fill(malloc((size_t)2 * SIZE), (size_t)2 * SIZE);
}

static void raw_arena(void)
{
	fill((void *)syscall(SYS_mmap, NULL, SIZE, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), SIZE);
}

static void program_break(void)
{
	fill(sbrk(SIZE), SIZE);
}

/* glibc's own name for malloc has no hook. */
static void unhooked_malloc(void)
{
	void *(*allocate)(size_t) = dlsym(RTLD_DEFAULT, "__libc_malloc");

	for (int i = 0; i < SIZE / PAGE; i++)
		fill(allocate(PAGE), PAGE);
}

static void unrecorded(void)
{
	heapline_disable();
	fill(malloc(SIZE), SIZE);
	heapline_enable();
}

static void untouched_block(void)
{
	void *block = kept = malloc(SIZE);

	unmapped_arena();
	free(block);
}

static char *map_file(int access)
{
	int fd = open("data", O_RDWR | O_CREAT, 0600);

	return ftruncate(fd, SIZE) == 0 ? mmap(NULL, SIZE, access, MAP_PRIVATE, fd, 0) : NULL;
}

static void written_file(void)
{
	fill(map_file(ACCESS), SIZE);
}

static char *read_pages(char *file, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		(void)*(volatile char *)(file + at);
	return file;
}

static void file(void)
{
	read_pages(map_file(PROT_READ), SIZE);
}

/* The second mapping is no larger than the first, but more of it is resident. */
static void unmapped_files(void)
{
	munmap(read_pages(map_file(PROT_READ), MIB), SIZE);
	munmap(read_pages(map_file(PROT_READ), SIZE), SIZE);
}

static void shared(void)
{
	fill(reserve(SIZE, MAP_SHARED), SIZE);
}

static void reserved(void)
{
	reserve(1 << 30, MAP_PRIVATE | MAP_NORESERVE);
}

static void in_globals(void)
{
	fill(globals, SIZE);
}

/* After either call, the process may not open its own /proc/self/mem. */
static void drop_privileges(void)
{
	if (getuid() ? prctl(PR_SET_DUMPABLE, 0) : setuid(65534))
		abort();
}

static pthread_barrier_t filled;

static void *fill_stack(void *size)
{
	fill(alloca((size_t)size), (size_t)size);
	kept = NULL;
	pthread_barrier_wait(&filled);
	pause();
	return NULL;
}

static void stacks(void)
{
	enum { THREADS = 12 };
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)8 * MIB);
	pthread_barrier_init(&filled, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread, &attributes, fill_stack, (void *)(SIZE / THREADS));
	pthread_barrier_wait(&filled);
}

static void forked_arena(void)
{
	if (fork() == 0) {
		kept = malloc(MIB);
		arena();
		exit(0);
	}
	wait(NULL);
}

/* The signal takes effect once the parent is gone, so that nobody learns the worker's size. */
static void ended_worker(void)
{
	int ends[2];
	char byte = 0;
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
		abort();
	pid_t worker = fork();
	if (worker == 0) {
		close(ends[0]);
		kept = malloc(MIB);
		fill(reserve(SIZE, MAP_PRIVATE), SIZE);
		sigprocmask(SIG_BLOCK, &term, NULL);
		if (write(ends[1], &byte, 1) == 1 && read(ends[1], &byte, 1) == 0)
			sigprocmask(SIG_UNBLOCK, &term, NULL);
		abort();
	}
	if (read(ends[0], &byte, 1) == 1)
		kill(worker, SIGTERM);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*hold)(void);
	} ways[] = {
#define WAY(function) { #function, function }
		WAY(arena),           WAY(unmapped_arena),  WAY(purged_arena),
		WAY(raw_arena),       WAY(program_break),   WAY(unhooked_malloc),
		WAY(unrecorded),      WAY(written_file),    WAY(file),
		WAY(unmapped_files),  WAY(shared),          WAY(reserved),
		WAY(in_globals),      WAY(stacks),          WAY(forked_arena),
		WAY(large_block),     WAY(untouched_block), WAY(ended_worker),
		WAY(drop_privileges),
	};
	void *block = fill(malloc(MIB), MIB);

	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
			if (strcmp(argv[word], ways[i].name) == 0)
				ways[i].hold();
	free(block);
}
