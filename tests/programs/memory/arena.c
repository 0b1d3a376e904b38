/* Takes memory from mappings of its own, in the scene that its argument names. */
#include "memory/arena.h"
#include "heapline.h"

#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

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

int main(int argc, char **argv)
{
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
	SCENE(plain_loops);
	SCENE(spike);
	SCENE(dumps);
	return 2;
}
