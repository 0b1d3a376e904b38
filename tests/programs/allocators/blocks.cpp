// Leaks blocks of every kind and of sizes from 1 byte up, frees as many, and prints how many it leaked, their
// usable bytes, and the library whose malloc_usable_size that is.
#include "cases/case.h"

#include <dlfcn.h>
#include <malloc.h>
#include <new>

static size_t leaked_blocks, leaked_bytes;

FRAME void allocate_all(size_t size, bool keeps)
{
	const std::align_val_t wide{ 64 };
	void *aligned = nullptr;

	CHECK(posix_memalign(&aligned, 64, size) == 0);
	void
		*blocks[] = { operator new(size),
		              operator new[](size),
		              operator new(size, std::nothrow),
		              operator new(size, wide),
		              malloc(size),
		              calloc(1, size),
		              realloc(malloc(1), size),
		              memalign(32, size),
		              aligned };
	if (keeps) {
		for (void *block : blocks) {
			leaked_blocks++;
			leaked_bytes += malloc_usable_size(block);
		}
		return;
	}
	operator delete(blocks[0], size);
	operator delete[](blocks[1]);
	operator delete(blocks[2], std::nothrow);
	operator delete(blocks[3], wide);
	for (size_t i = 4; i < sizeof blocks / sizeof *blocks; i++)
		free(blocks[i]);
}

static void *work(void *rounds)
{
	for (intptr_t round = 0; round < (intptr_t)rounds; round++) {
		for (size_t size = 1; size < 200000; size = size * 2 + 3) {
			allocate_all(size, true);
			allocate_all(size, false);
		}
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	Dl_info owner;
	pthread_t thread;

	CHECK(argc == 2);
	void *rounds = (void *)atol(argv[1]);
	work(rounds);
	CHECK(pthread_create(&thread, nullptr, work, rounds) == 0 && pthread_join(thread, nullptr) == 0);
	KEEP(pvalloc(100)); // jemalloc has none, so this one is glibc's there
	CHECK(dladdr(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &owner));
	dprintf(1, "%zu %zu %s\n", leaked_blocks, leaked_bytes, owner.dli_fname);
	return 0;
}
