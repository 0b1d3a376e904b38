/* resident SCENE...: gives the resident set a known make-up. */
#include "cases/case.h"
#include "memory/forbid.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define MIB ((size_t)1 << 20)

static void *touched(void *block, size_t size)
{
	CHECK(block && block != MAP_FAILED);
	memset(block, 1, size);
	KEEP(block);
	return block;
}

/* 2,000 blocks of 24 bytes, which is 47 KiB, keep 190 MiB from being given back. */
static void *fragment(void *unused)
{
	enum { COUNT = 2000, SIZE = 99608 };
	static void *large[COUNT];

	for (int i = 0; i < COUNT; i++) {
		large[i] = touched(malloc(SIZE), SIZE);
		touched(malloc(24), 24);
	}
	for (int i = 0; i < COUNT; i++)
		free(large[i]);
	return unused;
}

static void fragmented(void)
{
	fragment(NULL);
}

static void run_in_thread(void *(*work)(void *))
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void in_thread(void)
{
	run_in_thread(fragment);
}

static void *grow_and_shrink(void *unused)
{
	static void *blocks[4000];

	for (int i = 0; i < 4000; i++)
		blocks[i] = malloc(60000);
	for (int i = 4000; i--;)
		free(blocks[i]);
	return unused;
}

static void *use_stack(void *barrier)
{
	char array[6 * MIB];

	touched(array, sizeof array);
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

/* The threads' stacks land where an arena's heaps were. */
static void stacks_after_arena(void)
{
	static pthread_barrier_t barrier;
	pthread_t thread;

	run_in_thread(grow_and_shrink);
	pthread_barrier_init(&barrier, NULL, 17);
	for (int i = 0; i < 16; i++)
		CHECK(pthread_create(&thread, NULL, use_stack, &barrier) == 0);
	pthread_barrier_wait(&barrier);
}

static void only_read(void)
{
	volatile char *block = calloc(200, MIB);

	for (size_t i = 0; i < 200 * MIB; i += 4096)
		CHECK(!block[i]);
}

static void trimmed(void)
{
	malloc_trim(0);
}

static FRAME void mapping(void)
{
	touched(mmap(NULL, 50 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 50 * MIB);
}

static void shared(void)
{
	touched(mmap(NULL, 100 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 20 * MIB);
}

static void file(void)
{
	int fd = open("data", O_RDWR | O_CREAT, 0600);

	CHECK(ftruncate(fd, 30 * MIB) == 0);
	touched(mmap(NULL, 30 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 30 * MIB);
}

static void untouched(void)
{
	touched(malloc(400 * MIB), 40 * MIB);
}

static void small_blocks(void)
{
	for (size_t i = 0; i < MIB; i++)
		touched(malloc(24), 24);
}

static void *allocate_small_blocks(void *unused)
{
	small_blocks();
	return unused;
}

static void small_blocks_in_thread(void)
{
	run_in_thread(allocate_small_blocks);
}

static void globals(void)
{
	static char data[30 * MIB];

	touched(data, sizeof data);
}

static void spike(void)
{
	free(touched(malloc(80 * MIB), 80 * MIB));
}

static void reservation(void)
{
	CHECK(mmap(NULL, MIB * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) !=
	      MAP_FAILED);
}

/* As a service manager's filter of system calls does. */
static void sandbox(void)
{
	forbid(SYS_mincore, SECCOMP_RET_KILL_PROCESS, prctl);
}

/* Long enough for another sample. */
static void work(void)
{
	for (int i = 0; i < 50; i++) {
		usleep(20000);
		free(touched(malloc(8), 8));
	}
}

static void die(void)
{
	raise(SIGKILL);
}

static void wait_for_input(void)
{
	char byte;

	CHECK(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) >= 0);
}

int main(int argc, char **argv)
{
#define SCENE(name) \
	{ \
#name, name \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(fragmented),
		       SCENE(in_thread),
		       SCENE(trimmed),
		       SCENE(small_blocks_in_thread),
		       SCENE(stacks_after_arena),
		       SCENE(only_read),
		       SCENE(mapping),
		       SCENE(shared),
		       SCENE(file),
		       SCENE(untouched),
		       SCENE(small_blocks),
		       SCENE(globals),
		       SCENE(spike),
		       SCENE(reservation),
		       SCENE(sandbox),
		       SCENE(work),
		       SCENE(die),
		       SCENE(wait_for_input) };

	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
			if (strcmp(argv[word], scenes[i].name) == 0)
				scenes[i].play();
	return 0;
}
