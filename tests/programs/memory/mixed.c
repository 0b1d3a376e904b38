/* Takes memory in the ways that its arguments name, as in "column=40 table=10". Sizes are in MiB. Compile it
 * with -fno-builtin. */
#include "cases/case.h"
#include "heapline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static char *arena;
static size_t used;

STATIC_FRAME char *map(size_t size, int flags)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
	return start;
}

static char *from_arena(size_t size)
{
	arena = arena ? arena : map(256 * MIB, MAP_PRIVATE);
	used += size;
	return arena + used - size;
}

STATIC_FRAME void column(size_t size)
{
	memset(from_arena(size), 1, size);
}

STATIC_FRAME void cache(size_t size)
{
	memset(from_arena(size), 1, size);
}

STATIC_FRAME void table(size_t size)
{
	memset(malloc(size), 1, size);
}

STATIC_FRAME void scratch(size_t size)
{
	free(memset(malloc(size), 1, size));
}

STATIC_FRAME void untouched(size_t size)
{
	*(volatile char *)malloc(size) = 1;
}

STATIC_FRAME void reserved(size_t size)
{
	map(size, MAP_PRIVATE);
}

STATIC_FRAME void segment(size_t size)
{
	memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, size);
}

STATIC_FRAME void unhooked(size_t size)
{
	long start =
		syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	memset((void *)start, 1, size);
}

/* Keeps one of every 128 blocks. */
STATIC_FRAME void holes(size_t size)
{
	static char *blocks[1 << 16];
	size_t count = size / 4096;

	for (size_t i = 0; i < count; i++)
		blocks[i] = memset(malloc(4088), 1, 4088);
	for (size_t i = 0; i < count; i++)
		if (i % 128 != 127)
			free(blocks[i]);
}

static void dump(size_t unused)
{
	(void)unused;
	heapline_dump(NULL);
}

/* The child takes the remaining steps. */
static void child(size_t unused)
{
	(void)unused;
	if (fork() != 0)
		exit(wait(NULL) < 0);
}

int main(int argc, char **argv)
{
#define WAY(name) \
	if (strncmp(argv[i], #name, strlen(#name)) == 0) \
	name(size)
	for (int i = 1; i < argc; i++) {
		size_t size = strchr(argv[i], '=') ? strtoul(strchr(argv[i], '=') + 1, NULL, 10) * MIB : 0;
		WAY(column);
		WAY(cache);
		WAY(table);
		WAY(scratch);
		WAY(untouched);
		WAY(reserved);
		WAY(segment);
		WAY(unhooked);
		WAY(holes);
		WAY(dump);
		WAY(child);
	}
}
