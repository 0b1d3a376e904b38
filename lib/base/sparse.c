#include "base/sparse.h"

#include "base/memory.h"
#include "base/program.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

void *hl_sparse_map(size_t size)
{
	void *memory = hl_memory_map(size);

	if (memory)
		HL_SYS(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	return memory;
}

/* The first bit from `at` on that has the value, or `count`. */
static size_t find_bit(const uint64_t *bits, size_t at, size_t count, bool value)
{
	for (; at < count; at = (at | 63) + 1) {
		uint64_t rest = (value ? bits[at / 64] : ~bits[at / 64]) >> at % 64;
		if (rest)
			return at + (size_t)__builtin_ctzll(rest);
	}
	return count;
}

void hl_sparse_release(void *parts, size_t part_size, const uint64_t *used, size_t count)
{
	uintptr_t page = hl_program.page_size;

	for (size_t last = 0; last < count;) {
		size_t first = find_bit(used, last, count, false);
		last = find_bit(used, first, count, true);

		uintptr_t start = HL_ROUND_UP((uintptr_t)parts + first * part_size, page);
		uintptr_t end = ((uintptr_t)parts + last * part_size) / page * page;
		if (start < end)
			HL_SYS(SYS_madvise, start, end - start, MADV_DONTNEED);
	}
}
