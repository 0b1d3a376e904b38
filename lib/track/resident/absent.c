#include "track/resident/absent.h"

#include "base/allocator.h"
#include "base/program.h"
#include "base/settings.h"
#include "track/pools/pools.h"
#include "track/resident/cell_rows.h"
#include "track/resident/large_blocks.h"
#include "track/sampling.h"
#include "track/sized_entries.h"
#include "track/spaces.h"

enum { RUN_NS = 150, BLOCK_NS = 40, PEEK_NS = 1000, RECORD_NS = 5 };
enum { KEYS_PER_ORDINARY = HL_SHADOW_LARGE / HL_SHADOW_ORDINARY }; /* the most that such a block spans */

static uint64_t overlap(const struct hl_absent *absent, uintptr_t start, uintptr_t end)
{
	start = HL_MAX(start, absent->run_start);
	end = HL_MIN(end, absent->run_end);
	return start < end ? end - start : 0;
}

/* Returns the absent bytes that the block stands for, which in a sampled profile are more than its own. */
static uint64_t charge(struct hl_absent *absent, uint32_t entry, uintptr_t start, size_t size)
{
	uint64_t bytes = overlap(absent, start, start + size);
	uint32_t id = bytes ? hl_cells_checked_id(entry) : 0;

	if (!id)
		return 0;
	if (HL_SETTING(STACK_SAMPLING))
		bytes = hl_sampling_scale(bytes, size);
	hl_cell_rows_add_absent(hl_cells_at(id), (int64_t)bytes);
	return bytes;
}

static void charge_large(struct hl_absent *absent, uint64_t key)
{
	struct hl_large_block block = hl_large_blocks_peek(key);
	const void *address = (const void *)block.start;
	uint32_t entry = block.is_mallocs ? hl_shadow_peek(hl_shadow_key(address, HL_SHADOW_LARGE)) &
	                                            ~HL_SHADOW_WATCHED
	                                  : hl_sized_cell_in(hl_shadow_peek(hl_sized_key(address)));

	/* Sampling leaves out the cells of some large blocks, but not their sizes. */
	if (charge(absent, entry, block.start, block.size) || (!entry && HL_SETTING(STACK_SAMPLING)))
		absent->heap_bytes += overlap(absent, block.start, block.start + block.size);
	absent->work_ns += BLOCK_NS;
}

/* A large block may start any distance before the run, so the search goes on from where the last one ended.
 */
static void trace_large(struct hl_absent *absent)
{
	uint64_t first = hl_shadow_key((const void *)absent->run_start, HL_SHADOW_LARGE);
	uint64_t end = hl_shadow_key((const void *)(absent->run_end - 1), HL_SHADOW_LARGE) +
	               HL_SHADOW_KEYS_PER_LARGE;
	uint64_t key = first;

	if (!absent->searched_key || absent->searched_key > first) {
		absent->searched_key = HL_SHADOW_LARGES;
		absent->large_key = 0;
	}
	if (hl_shadow_peek_before(&key, absent->searched_key))
		absent->large_key = key;
	absent->searched_key = first;
	if (absent->large_key)
		charge_large(absent, absent->large_key);
	for (key = first; hl_shadow_peek_from(&key, end);
	     key = HL_ROUND_UP(key + 1, HL_SHADOW_KEYS_PER_LARGE))
		charge_large(absent, key);
}

/* How far the next ordinary block is at most, or else the size that such a block stays below. */
static size_t room_after(uint64_t key)
{
	uint64_t next = key + 1;

	return hl_shadow_peek_from(&next, key + KEYS_PER_ORDINARY) ? (next - key) * HL_SHADOW_ORDINARY
	                                                           : HL_SHADOW_LARGE;
}

/* The size that glibc's header gives, or 0. A key does not tell whether its block starts at `start` or 16
 * bytes later, so one of the two candidates is the program's data. That seldom looks like a size which fits,
 * and hardly ever like a larger one than the true size. A read would map an absent page, which then looks
 * resident, so a candidate in such a page is left out. */
static size_t size_in_header(struct hl_absent *absent, uintptr_t start, size_t room)
{
	size_t words[3] = { 0 }, size = 0;
	size_t first = start == absent->previous_end ? 2 : 0, end = start < absent->run_start ? 3 : 1;

	absent->work_ns += PEEK_NS;
	if (first >= end || !hl_peek_read(&absent->peek, start - sizeof *words + first * sizeof *words,
	                                  words + first, (end - first) * sizeof *words))
		return 0;
	for (size_t i = 0; i < 3; i += 2) {
		size_t candidate = hl_glibc_heap_size(words[i]);
		if (!(words[i] & (HL_GLIBC_IS_MAPPED | 8)) && candidate < room + 16)
			size = HL_MAX(size, candidate);
	}
	return size;
}

/* An entry of malloc's has no size. Most stacks ask for one size, which their cell then tells. Another
 * allocator than glibc cannot be asked about a block that may just have been freed, so there the mean size of
 * the cell's blocks has to do. */
static void charge_ordinary(struct hl_absent *absent, uint64_t key, uint32_t entry)
{
	uint32_t id = hl_cells_checked_id(entry & ~HL_SHADOW_WATCHED);
	struct hl_cell cell = id ? hl_cells_whole(id) : (struct hl_cell){ 0 };
	uintptr_t start = key * HL_SHADOW_ORDINARY;

	absent->work_ns += BLOCK_NS;
	if (!cell.live_blocks || (int64_t)cell.live_bytes <= 0 ||
	    !overlap(absent, start, start + cell.live_bytes))
		return;
	size_t size = cell.live_bytes / cell.live_blocks;
	bool is_uniform = size < HL_SHADOW_LARGE && cell.allocs &&
	                  cell.allocated_bytes == cell.allocs * size &&
	                  cell.live_bytes == cell.live_blocks * size;
	if (!is_uniform) {
		size_t room = room_after(key);
		size_t stated = hl_allocator.is_glibc && start <= absent->run_start
		                        ? size_in_header(absent, start, room)
		                        : 0;
		size = stated ? stated : HL_MIN(size, room);
	}
	absent->heap_bytes += charge(absent, entry & ~HL_SHADOW_WATCHED, start, size);
}

static void trace_ordinary(struct hl_absent *absent)
{
	uint64_t first = absent->run_start / HL_SHADOW_ORDINARY, key = first;
	uint32_t entry = hl_shadow_peek_before(&key, first - HL_MIN(first, KEYS_PER_ORDINARY));

	if (entry)
		charge_ordinary(absent, key, entry);
	for (key = first; (entry = hl_shadow_peek_from(&key, absent->run_end / HL_SHADOW_ORDINARY)); key++)
		charge_ordinary(absent, key, entry);
}

/* `offset` is that of the plane's blocks in their 32 bytes. */
static void trace_sized(struct hl_absent *absent, uintptr_t offset)
{
	uint64_t plane = hl_sized_key((const void *)offset);
	uint64_t first = absent->run_start / HL_SHADOW_ORDINARY, key = plane + first;

	/* The entry that is found may be the last of those that spell out a size. */
	if (hl_shadow_peek_before(&key, plane + first - HL_MIN(first, KEYS_PER_ORDINARY)))
		key -= HL_MIN(key - plane, HL_SIZED_MOST_ENTRIES - 1);
	for (; hl_shadow_peek_from(&key, plane + absent->run_end / HL_SHADOW_ORDINARY); key++) {
		struct hl_sized_block block = hl_sized_peek(key);
		if (block.size < HL_SHADOW_LARGE)
			absent->heap_bytes += charge(absent, block.cell,
			                             (key - plane) * HL_SHADOW_ORDINARY + offset, block.size);
		absent->work_ns += BLOCK_NS;
	}
}

void hl_absent_in_heap(void *context, uintptr_t start, uintptr_t end)
{
	struct hl_absent *absent = context;

	if (end >> HL_SHADOW_ADDRESS_BITS)
		return;
	absent->previous_end = absent->run_end;
	absent->run_start = start;
	absent->run_end = end;
	absent->work_ns += RUN_NS;
	trace_large(absent);
	trace_ordinary(absent);
	for (uintptr_t offset = 0; absent->has_sized_blocks && offset < HL_SHADOW_ORDINARY;
	     offset += HL_SIZED_STEP)
		trace_sized(absent, offset);
}

void hl_absent_in_mappings(void *context, uintptr_t start, uintptr_t end)
{
	const struct hl_ranges *mappings = &hl_regions.spaces[HL_SPACE_MAPPINGS];
	struct hl_absent *absent = context;

	absent->run_start = start;
	absent->run_end = end;
	for (const struct hl_range *range = hl_ranges_after(mappings, start); range && range->start < end;
	     range = hl_ranges_after(mappings, range->end)) {
		hl_cell_rows_add_absent(range->owner, (int64_t)overlap(absent, range->start, range->end));
		absent->work_ns += RUN_NS;
	}
}

static const struct hl_range *file_mapping_after(uintptr_t address)
{
	const struct hl_ranges *mappings = &hl_regions.spaces[HL_SPACE_MAPPINGS];
	const struct hl_range *range = hl_ranges_after(mappings, address);

	while (range && (range->kind == HL_MAPPING_PRIVATE || range->kind == HL_MAPPING_STACK))
		range = hl_ranges_after(mappings, range->end);
	return range;
}

/* For these, mincore tells what the page cache has, and only pagemap what this process has. */
void hl_absent_find_in_files(struct hl_absent *absent, struct hl_resident *fallback)
{
	const struct hl_range *range = file_mapping_after(0);
	struct hl_resident pagemap;

	if (!range)
		return;
	struct hl_resident *resident = hl_resident_open(&pagemap, true) ? &pagemap : fallback;
	for (; range; range = file_mapping_after(range->end))
		hl_resident_visit(resident, range->start, range->end, hl_absent_in_mappings, absent);
	absent->work_ns += pagemap.work_ns;
	fallback->has_failed |= pagemap.has_failed;
	hl_resident_close(&pagemap);
}

/* An outer block counts only with what is not carved from it, and so do its absent bytes. */
static void in_pool_block(void *context, uintptr_t start, uintptr_t end)
{
	const struct hl_pool_extent *block = context;
	int64_t bytes = (int64_t)(HL_MIN(end, block->end) - HL_MAX(start, block->start));

	hl_cell_rows_add_absent(block->cell, bytes);
	if (block->outer_cell)
		hl_cell_rows_add_absent(block->outer_cell, -bytes);
}

void hl_absent_find_in_pools(struct hl_absent *absent, struct hl_resident *resident)
{
	struct hl_pool_extent block;
	uint32_t id = 0;

	/* The program may name any address, also one that the kernel would refuse. */
	while (hl_pools_next_block(&id, hl_program.page_size, &block))
		if (!(block.end >> HL_SHADOW_ADDRESS_BITS))
			hl_resident_visit(resident, block.start, block.end, in_pool_block, &block);
	absent->work_ns += (uint64_t)id * RECORD_NS;
}
