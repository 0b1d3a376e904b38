// Calls each entry of one allocator, in two threads. Its run_entries(ROUNDS) prints the calls, and the blocks
// and bytes that it leaves, by the allocator's own sizes. Define JEMALLOC, MIMALLOC, TCMALLOC or TBB.
#include "cases/case.h"

#include <cstring>
#include <malloc.h>
#include <pthread.h>

#if defined JEMALLOC
#include <jemalloc/jemalloc.h>
#elif defined MIMALLOC
#include <mimalloc.h>
#elif defined TCMALLOC
#include <gperftools/tcmalloc.h>
#else
#include <tbb/scalable_allocator.h>
#endif

namespace
{

struct way {
	int calls;
	void *(*make)(size_t size);
	void (*drop)(void *block, size_t size);
};

#define MAKE(...) \
	[](size_t size) -> void * { \
		void *block = nullptr; \
		__VA_ARGS__; \
		__asm__ volatile("" : "+r"(block)); \
		return block; \
	}
#define DROP(...) \
	[](void *block, size_t size) { \
		(void)size; \
		__VA_ARGS__; \
	}

#if defined JEMALLOC
#define USABLE_SIZE(block) sallocx(block, 0)
const way ways[] = {
	{ 1, MAKE(block = malloc(size)), DROP(sdallocx(block, size, 0)) },
	{ 1, MAKE(block = mallocx(size, MALLOCX_ZERO)), DROP(free(block)) },
	{ 1, MAKE(block = mallocx(size, MALLOCX_ALIGN(256))), DROP(dallocx(block, 0)) },
	{ 1, MAKE(block = calloc(size, 3)), DROP(free(block)) },
	{ 1, MAKE(CHECK(posix_memalign(&block, 64, size) == 0)), DROP(free(block)) },
	{ 1, MAKE(block = aligned_alloc(32, size)), DROP(CHECK(!realloc(block, 0))) },
	{ 2, MAKE(block = rallocx(malloc(10), size, 0)), DROP(free(block)) },
	{ 2, MAKE(block = realloc(mallocx(2 * size, 0), size)), DROP(free(block)) },
	{ 2, MAKE(block = mallocx(2 * size, 0); xallocx(block, size, 0, 0)), DROP(free(block)) },
	{ 1, MAKE(block = malloc(size); CHECK(!rallocx(block, SIZE_MAX / 4, 0))), DROP(free(block)) },
#ifndef RENAMED
	{ 1, MAKE(block = operator new(size)), DROP(operator delete(block, size)) },
#endif
};
#elif defined MIMALLOC
#define USABLE_SIZE mi_usable_size
const way ways[] = {
	{ 1, MAKE(block = mi_malloc(size)), DROP(mi_free(block)) },
	{ 1, MAKE(block = mi_zalloc_aligned(size, 8)), DROP(mi_free_size(block, size)) },
	{ 1, MAKE(block = mi_malloc_aligned(size, 256)), DROP(mi_free_aligned(block, 256)) },
	{ 1, MAKE(block = mi_calloc(size, 3)), DROP(mi_cfree(block)) },
	{ 1, MAKE(block = mi_heap_malloc(mi_heap_get_default(), size)), DROP(mi_free(block)) },
	{ 1, MAKE(block = mi_heap_calloc_aligned_at(mi_heap_get_default(), size, 2, 64, 0)),
	  DROP(mi_free(block)) },
	{ 1, MAKE(CHECK(mi_posix_memalign(&block, 64, size) == 0)), DROP(mi_free(block)) },
	{ 1, MAKE(block = mi_new(size)), DROP(mi_free(block)) },
	{ 1, MAKE(block = mi_new_aligned(size, 128)), DROP(mi_free(block)) },
	{ 1, MAKE((void)size; block = mi_strdup("some text")), DROP(mi_free(block)) },
	{ 2, MAKE(block = mi_realloc(mi_malloc(10), size)), DROP(mi_free(block)) },
	{ 2,
	  MAKE(block = mi_realloc_aligned_at(mi_malloc(10), size + 200, 64, 16);
	       CHECK((uintptr_t)block % 64 == 48)),
	  DROP(mi_free(block)) },
	{ 2, MAKE(CHECK(!mi_reallocarr(&block, 2, 5) && !mi_reallocarr(&block, 2, size))),
	  DROP(mi_free(block)) },
	{ 2, MAKE(block = mi_recalloc(mi_zalloc(10), size, 2)),
	  DROP(CHECK(!mi_reallocf(block, SIZE_MAX / 2))) },
};
#elif defined TCMALLOC
#define USABLE_SIZE tc_malloc_size
const way ways[] = {
	{ 1, MAKE(block = tc_malloc(size)), DROP(free(block)) },
	{ 1, MAKE(block = malloc(size)), DROP(tc_free_sized(block, size)) },
	{ 1, MAKE(block = tc_calloc(size, 3)), DROP(tc_cfree(block)) },
	{ 1, MAKE(block = tc_memalign(256, size)), DROP(tc_free(block)) },
	{ 1, MAKE(block = tc_new(size)), DROP(tc_delete(block)) },
	{ 1, MAKE(block = operator new[](size)), DROP(operator delete[](block)) },
	{ 2, MAKE(block = tc_realloc(tc_malloc(10), size)), DROP(tc_free(block)) },
};
#else
#define USABLE_SIZE scalable_msize
const way ways[] = {
	{ 1, MAKE(block = scalable_malloc(size)), DROP(scalable_free(block)) },
	{ 1, MAKE(block = scalable_calloc(size, 3)), DROP(scalable_free(block)) },
	{ 1, MAKE(block = scalable_aligned_malloc(size, 256)), DROP(scalable_aligned_free(block)) },
	{ 1, MAKE(CHECK(scalable_posix_memalign(&block, 64, size) == 0)), DROP(scalable_free(block)) },
	{ 2, MAKE(block = scalable_realloc(scalable_malloc(10), size)), DROP(scalable_free(block)) },
};
#endif

const size_t sizes[] = { 1, 8, 24, 40, 100, 150, 1000, 5000, 40000, 70000, 3 << 20 };
constexpr size_t WAYS = sizeof ways / sizeof *ways, SIZES = sizeof sizes / sizeof *sizes;

void *given[WAYS][SIZES];
size_t calls, blocks, bytes;

} // namespace

// Of three blocks, one stays, one is freed here and one by another thread.
FRAME void use_all()
{
	for (size_t w = 0; w < WAYS; w++) {
		for (size_t s = 0; s < SIZES; s++) {
			bytes += (USABLE_SIZE(ways[w].make(sizes[s])) + 7) / 8 * 8;
			blocks++;
			ways[w].drop(ways[w].make(sizes[s]), sizes[s]);
			given[w][s] = ways[w].make(sizes[s]);
			calls += 3 * (size_t)ways[w].calls;
		}
	}
}

static void *drop_given(void *unused)
{
	for (size_t w = 0; w < WAYS; w++)
		for (size_t s = 0; s < SIZES; s++)
			if (given[w][s])
				ways[w].drop(given[w][s], sizes[s]);
	return unused;
}

extern "C" void run_entries(int rounds)
{
	// The first turn is for the allocator's and the runtime's own blocks.
	ways[0].drop(ways[0].make(1), 1);
	for (int round = -1; round < rounds; round++) {
		pthread_t thread;
		if (round >= 0)
			use_all();
		CHECK(pthread_create(&thread, nullptr, drop_given, nullptr) == 0);
		pthread_join(thread, nullptr);
	}
	printf("%zu %zu %zu\n", calls, blocks, bytes);
}

#ifndef PLUGIN
int main(int argc, char **argv)
{
	CHECK(argc == 2);
	run_entries(atoi(argv[1]));
}
#endif
