// Pairs each form of new with each form of delete that suits it, three for each, and leaks one more block.
// Prints the caller's name and the usable sizes of its blocks. With an argument it does nothing, which shows
// what the C++ library allocates by itself. With -DREPLACED it brings the two basic operators of its own.
#include "exact/print.h"

#include <malloc.h>
#include <new>

static int replaced_news, replaced_deletes;

#ifdef REPLACED
OPAQUE void *operator new(size_t size)
{
	replaced_news++;
	void *block = malloc(size);
	if (!block)
		throw std::bad_alloc();
	return block;
}

OPAQUE void operator delete(void *block) noexcept
{
	replaced_deletes++;
	free(block);
}
#endif

constexpr size_t SIZE = 320;
constexpr std::align_val_t ALIGN{ 64 };

#define FORM(name, allocate, plain_delete, sized_delete, nothrow_delete) \
	FRAME void name() \
	{ \
		void *blocks[4]; \
		for (void *&block : blocks) \
			block = (allocate); \
		PRINT(#name " %zu %zu %zu %zu\n", malloc_usable_size(blocks[0]), \
		      malloc_usable_size(blocks[1]), malloc_usable_size(blocks[2]), \
		      malloc_usable_size(blocks[3])); \
		void *p = blocks[0]; \
		plain_delete; \
		p = blocks[1]; \
		sized_delete; \
		p = blocks[2]; \
		nothrow_delete; \
	}
#define PLAIN(name, allocate, release) \
	FORM(name, allocate, release(p), release(p, SIZE), release(p, std::nothrow))
#define ALIGNED(name, allocate, release) \
	FORM(name, allocate, release(p, ALIGN), release(p, SIZE, ALIGN), release(p, ALIGN, std::nothrow))

PLAIN(single, operator new(SIZE), operator delete)
PLAIN(single_nothrow, operator new(SIZE, std::nothrow), operator delete)
PLAIN(array, operator new[](SIZE), operator delete[])
PLAIN(array_nothrow, operator new[](SIZE, std::nothrow), operator delete[])
ALIGNED(aligned, operator new(SIZE, ALIGN), operator delete)
ALIGNED(aligned_nothrow, operator new(SIZE, ALIGN, std::nothrow), operator delete)
ALIGNED(aligned_array, operator new[](SIZE, ALIGN), operator delete[])
ALIGNED(aligned_array_nothrow, operator new[](SIZE, ALIGN, std::nothrow), operator delete[])

int main(int argc, char **)
{
	if (argc > 1)
		return 0;
	single();
	single_nothrow();
	array();
	array_nothrow();
	aligned();
	aligned_nothrow();
	aligned_array();
	aligned_array_nothrow();
	PRINT("replaced %d %d\n", replaced_news, replaced_deletes);
	return 0;
}
