/* Allocates in each way. `run` prints which binary's allocator it has reached, without asking heapline. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))

void *volatile kept;
int own_allocator_calls(void) __attribute__((weak));

static struct calls {
	void *(*allocate)(size_t size);
	void (*release)(void *block);
} volatile writable = { malloc, free };
static const struct calls constant = { malloc, free };

static __attribute__((constructor)) void at_load(void)
{
	kept = malloc(1000);
}

/* 9 allocations, of which one stays. */
static APART void each_call(void)
{
	void *block;

	free(calloc(10, 10));
	free(aligned_alloc(64, 128));
	free(memalign(64, 100));
	free(valloc(100));
	free(pvalloc(100));
	if (posix_memalign(&block, 64, 100) == 0)
		free(block);
	kept = realloc(realloc(NULL, 10), 0);
	kept = realloc(malloc(10), 5000);
}

static APART void through_pointers(const struct calls *volatile read_only)
{
	for (int i = 0; i < 10; i++) {
		read_only->release(writable.allocate(100));
		writable.release(read_only->allocate(100));
	}
}

static APART void mappings(void)
{
	kept = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	munmap(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20);
}

/* mallinfo is glibc's, whatever the process's malloc is, since this library is deep-bound. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static APART const char *allocator(void)
{
	int before = mallinfo().uordblks;

	kept = malloc(50000);
	return mallinfo().uordblks - before >= 50000          ? "glibc"
	       : own_allocator_calls && own_allocator_calls() ? "own"
	                                                      : "other";
}

void run(void)
{
	each_call();
	through_pointers(&constant);
	mappings();
	puts(allocator());
}

void *give(void)
{
	void *block = malloc(100);

	kept = block;
	return block;
}

void take(void *block)
{
	free(block);
}
