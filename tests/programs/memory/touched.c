/* touched SCENE...: allocates blocks and touches parts of them. In the end it asks mincore about each block,
 * and prints a line for each function that allocated: its name, the bytes, and those in resident pages. */
#include "cases/case.h"
#include "memory/forbid.h"

#include <fcntl.h>
#include <heapline.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static struct block {
	const char *site;
	char *start;
	size_t size;
} blocks[1 << 14];
static size_t block_count, page;

static void note(const char *site, void *start, size_t size, size_t touched)
{
	CHECK(start && start != MAP_FAILED && block_count < sizeof blocks / sizeof *blocks);
	memset(start, 1, touched);
	blocks[block_count++] = (struct block){ site, start, size };
}

#define NOTE(call, touched) \
	do { \
		void *block = call; \
		note(__func__, block, malloc_usable_size(block), touched); \
	} while (0)

#define SITE(name, count, call, touched) \
	static FRAME void name(void) \
	{ \
		for (size_t i = 0; i < (count); i++) \
			NOTE(call, touched); \
	}

SITE(of_8k, 1000, malloc(8 * KIB), 0)
SITE(of_40k, 1000, malloc(40 * KIB), 9 * KIB)
SITE(mixed, 1000, malloc(100 + i * 7919 % (60 * KIB)), 100)
SITE(of_100k, 300, malloc(100 * KIB), i % 3 * 30 * KIB)
SITE(mixed_large, 60, malloc(64 * KIB + i * i * KIB), 50 * KIB)
SITE(zeroed, 40, calloc(500, KIB), 100 * KIB)
SITE(of_1g, 1, malloc(1024 * MIB), 2 * MIB)
SITE(filled, 500, malloc(100 + i * 7919 % (90 * KIB)), malloc_usable_size(block))
SITE(between, 1, malloc(50 * KIB), 50 * KIB)
SITE(beside_holes, 1, malloc(9 * KIB + block_count * 7919 % (20 * KIB)), malloc_usable_size(block))
SITE(ballast, 1, malloc(48 * MIB), 48 * MIB)

static void sizes(void)
{
	of_8k();
	of_40k();
	mixed();
	of_100k();
	mixed_large();
	zeroed();
	filled();
}

static void *run_sizes(void *unused)
{
	sizes();
	return unused;
}

static void in_thread(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run_sizes, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* Free space that was given back lies right after blocks that are all resident. */
static void holes(void)
{
	size_t first = block_count;

	for (int i = 0; i < 300; i++) {
		beside_holes();
		between();
	}
	for (size_t i = first + 1; i < block_count; i += 2) {
		free(blocks[i].start);
		blocks[i].size = 0;
	}
	malloc_trim(0);
}

/* Each depth is a stack of its own. */
static FRAME void at_depth(int depth)
{
	NOTE(malloc(32 * KIB), 1);
	if (depth)
		at_depth(depth - 1);
	NO_TAIL();
}

static void many_stacks(void)
{
	at_depth(200);
}

static FRAME void mapped(void)
{
	note(__func__, mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     64 * MIB, 6 * MIB);
}

/* All 16 MiB of the file are in the page cache, but this process maps in only the first 4. */
static FRAME void mapped_file(void)
{
	static char piece[4096];
	int fd = open("data", O_RDWR | O_CREAT, 0600);

	for (size_t i = 0; i < 16 * MIB / sizeof piece; i++)
		CHECK(write(fd, piece, sizeof piece) == sizeof piece);
	char *file = mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(file != MAP_FAILED);
	memset(file, 1, 4 * MIB);
}

static FRAME void carved(char *start)
{
	heapline_pool_alloc(&page, start, 8 * MIB);
	note(__func__, start, 8 * MIB, 3 * MIB);
}

/* A block of 32 MiB in one pool, whose last 8 are a block of another. */
static FRAME void pooled(void)
{
	char *start = mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	heapline_pool_alloc(&block_count, start, 32 * MIB);
	note(__func__, start, 24 * MIB, 5 * MIB);
	carved(start + 24 * MIB);
	NO_TAIL();
}

static void *tides(void *seed)
{
	char *held[64] = { 0 };

	for (int i = 0; i < 20000; i++) {
		int slot = rand_r(seed) % 64;
		free(held[slot]);
		held[slot] = malloc((size_t)rand_r(seed) % (i % 16 ? 60 * KIB : 4 * MIB) + 1);
		*held[slot] = 1;
		if (i % 1000 == 0)
			malloc_trim(0);
	}
	for (int slot = 0; slot < 64; slot++)
		free(held[slot]);
	return NULL;
}

/* Samples are taken while other threads free and unmap. */
static void amid_threads(void)
{
	pthread_t threads[3];
	unsigned seeds[3] = { 1, 2, 3 };

	for (int i = 0; i < 3; i++)
		CHECK(pthread_create(&threads[i], NULL, tides, &seeds[i]) == 0);
	sizes();
	for (int i = 0; i < 3; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static FRAME char *grow(char *buffer, size_t size)
{
	CHECK(buffer = realloc(buffer, size));
	return memset(buffer, 1, size);
}

/* The heap has its peak first, with next to no RSS. RSS has its own later, in a buffer of 64 MiB. */
static void late_spike(void)
{
	char *buffer = malloc(200 * MIB);

	KEEP(buffer);
	free(buffer);
	buffer = NULL;
	for (size_t size = 4 * MIB; size <= 64 * MIB; size += 4 * MIB)
		buffer = grow(buffer, size);
	free(buffer);
}

static void sandbox(void)
{
	forbid(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS, prctl);
}

/* The child goes on with the next scenes. */
static void forked(void)
{
	pid_t child = fork();

	for (size_t i = 0; i < block_count; i++)
		blocks[i].site = "inherited";
	if (!child)
		return;
	expect_exit(child, 0);
	_exit(0);
}

static size_t resident_bytes(const struct block *block)
{
	static unsigned char is_resident[1024 * MIB / 4096 * 2];
	uintptr_t start = (uintptr_t)block->start, end = start + block->size, first = start / page * page;
	size_t bytes = 0;

	CHECK(!block->size || mincore((void *)first, end - first, is_resident) == 0);
	for (uintptr_t at = first; block->size && at < end; at += page)
		if (is_resident[(at - first) / page] & 1)
			bytes += (at + page < end ? at + page : end) - (at > start ? at : start);
	return bytes;
}

static void print(void)
{
	for (size_t i = 0; i < block_count; i++)
		printf("%s %zu %zu\n", blocks[i].site, blocks[i].size, resident_bytes(&blocks[i]));
	fflush(stdout);
}

/* Freeing the ballast, which doubles RSS, brings a sample. */
static void die(void)
{
	print();
	for (int i = 0; i < 2; i++)
		ballast();
	free(blocks[block_count - 1].start);
	raise(SIGKILL);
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
	} scenes[] = { SCENE(sizes),       SCENE(of_1g),   SCENE(in_thread),   SCENE(holes),
		       SCENE(many_stacks), SCENE(mapped),  SCENE(mapped_file), SCENE(amid_threads),
		       SCENE(late_spike),  SCENE(sandbox), SCENE(forked),      SCENE(ballast),
		       SCENE(die),         SCENE(pooled) };

	page = (size_t)sysconf(_SC_PAGESIZE);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (int i = 1; i < argc; i++) {
		size_t scene = 0;
		while (strcmp(argv[i], scenes[scene].name) != 0)
			CHECK(++scene < sizeof scenes / sizeof *scenes);
		scenes[scene].play();
	}
	print();
}
