/* An arena in a mapping of the program's own, and ways to fill it. Compile with -fno-builtin. */
#ifndef ARENA_H
#define ARENA_H

#include "cases/case.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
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

/* In main: runs the function of this name if the first argument names it. */
#define SCENE(name) \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	return name(), 0

#endif
