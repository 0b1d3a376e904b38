#include "track/regions.h"

#include "base/allocator.h"
#include "base/program.h"

/* Smaller blocks in the heap are taken to be in memory, which spares them a lock. */
enum { HUGE_BLOCK = 1 << 20 };

struct hl_regions hl_regions HL_CACHE_LINE;

bool hl_regions_inherit(void)
{
	if (!hl_lock_is_held(&hl_regions.lock))
		return true;
	hl_regions = (struct hl_regions){ 0 };
	return false;
}

static void replace(struct hl_ranges *ranges, struct hl_range range)
{
	range.stamp = hl_regions_stamp();
	hl_ranges_cut(ranges, range, NULL);
	if (range.start < range.end)
		hl_ranges_add(ranges, range);
}

void hl_regions_move_allocator(struct hl_range removed, struct hl_range added, bool may_wait)
{
	if (!(may_wait ? hl_lock : hl_try_lock)(&hl_regions.lock))
		return;
	hl_ranges_cut(&hl_regions.allocator, removed, NULL);
	replace(&hl_regions.allocator, added);
	hl_unlock(&hl_regions.lock);
}

void hl_regions_note_arena(const void *block)
{
	/* A cache of the arenas' heaps that were noted, so that large blocks seldom take the lock. */
	static uintptr_t noted[64];
	uintptr_t number = (uintptr_t)block / HL_GLIBC_HEAP_SIZE, start = number * HL_GLIBC_HEAP_SIZE;
	uintptr_t *slot = &noted[number % (sizeof noted / sizeof *noted)];

	if (!hl_allocator.is_glibc || !(hl_glibc_header(block) & HL_GLIBC_IS_IN_ARENA) ||
	    HL_LOAD(*slot) == start)
		return;
	HL_STORE(*slot, start);
	hl_regions_move_allocator((struct hl_range){ 0 },
	                          (struct hl_range){ .start = start, .end = start + HL_GLIBC_HEAP_SIZE },
	                          true);
}

/* The pages that are the block's alone; none if it is not worth following. */
static struct hl_range pages_of(const void *block, size_t size)
{
	uintptr_t start = (uintptr_t)block, page = hl_program.page_size;
	struct hl_range pages = { .end = (start + size) / page * page, .stamp = UINT64_MAX };

	if (hl_allocator.is_glibc && hl_glibc_header(block) & HL_GLIBC_IS_MAPPED)
		pages.start = start / page * page;
	else
		pages.start = size >= HUGE_BLOCK ? HL_ROUND_UP(start, page) : pages.end;
	return pages;
}

void hl_regions_add_block(const void *block, size_t size)
{
	struct hl_range pages = pages_of(block, size);

	hl_regions_note_arena(block);
	if (pages.start < pages.end && hl_lock(&hl_regions.lock)) {
		replace(&hl_regions.blocks, pages);
		hl_unlock(&hl_regions.lock);
	}
}

void hl_regions_remove_block(const void *block, size_t size)
{
	struct hl_range pages = pages_of(block, size);

	if (pages.start < pages.end && hl_lock(&hl_regions.lock)) {
		hl_ranges_cut(&hl_regions.blocks, pages, NULL);
		hl_unlock(&hl_regions.lock);
	}
}
