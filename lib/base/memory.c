#include "base/memory.h"

#include "base/program.h"
#include "base/quota.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { ARENA_SIZE = 256 << 10, LARGEST_IN_ARENA = ARENA_SIZE / 4, FIRST_ARRAY_SIZE = 512 };

/* A large array grows by eighths, so that the quota fills smoothly. The least step is a multiple of any page
 * size. */
enum { LEAST_STEP = 64 << 10 };

struct hl_own_memory hl_own_memory;

/* What is left of the mapping that hl_memory_take hands out. Needs the lock. */
static struct {
	char *next, *end;
} arena;

static int withholding_pid;
static bool evades_locking;

/* Holds the lock. */
static void note_own(const void *memory, size_t size, enum hl_memory_use use)
{
	struct hl_range range = { .start = (uintptr_t)memory, .end = (uintptr_t)memory + size, .kind = use };

	hl_ranges_cut(&hl_own_memory.ranges, range, NULL);
	hl_ranges_add(&hl_own_memory.ranges, range);
}

static void note(const void *memory, size_t size, enum hl_memory_use use)
{
	if (!hl_lock(&hl_own_memory.lock))
		return;
	note_own(memory, size, use);
	hl_unlock(&hl_own_memory.lock);
}

/* Comes before the unmapping: another thread may get the addresses at once. */
static void forget(const void *memory, size_t size)
{
	struct hl_range range = { .start = (uintptr_t)memory, .end = (uintptr_t)memory + size };

	if (!hl_lock(&hl_own_memory.lock))
		return;
	hl_ranges_cut(&hl_own_memory.ranges, range, NULL);
	hl_unlock(&hl_own_memory.lock);
}

void hl_memory_evade_locking(void)
{
	HL_STORE(evades_locking, true);
}

long hl_memory_mmap(size_t size, int access, int flags, int fd, uint64_t offset)
{
	if (!HL_LOAD(evades_locking))
		return HL_SYS(SYS_mmap, NULL, size, access, flags, fd, offset);
	/* An unlocked mapping stays unlocked when it grows. So map one page, unlock it, and grow that. */
	long page = HL_SYS(SYS_mmap, NULL, 1, access, flags, fd, offset);
	if (page < 0)
		return page;
	HL_SYS(SYS_munlock, page, 1);
	long address = HL_SYS(SYS_mremap, page, 1, size, MREMAP_MAYMOVE);
	if (address < 0)
		HL_SYS(SYS_munmap, page, 1);
	return address;
}

static void *map(size_t size, int flags)
{
	long address = hl_memory_mmap(size, PROT_READ | PROT_WRITE,
	                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);

	return address < 0 ? NULL : (void *)address;
}

void *hl_memory_map_for(size_t size, enum hl_memory_use use)
{
	void *memory = map(size, use & HL_MEMORY_FILLED ? MAP_POPULATE : 0);

	if (memory)
		note(memory, size, use);
	if (memory && use & HL_MEMORY_SPARSE)
		HL_SYS(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
	return memory;
}

void *hl_memory_map(size_t size)
{
	return hl_memory_map_for(size, HL_MEMORY_PLAIN);
}

void hl_memory_unmap(void *memory, size_t size)
{
	forget(memory, size);
	HL_SYS(SYS_munmap, memory, size);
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

void hl_memory_release_unused(void *parts, size_t part_size, const uint64_t *used, size_t count)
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

/* Holds the lock. */
static void *take_from_arena(size_t size)
{
	if (size > (size_t)(arena.end - arena.next)) {
		char *fresh = map(ARENA_SIZE, 0);
		if (!fresh)
			return NULL;
		note_own(fresh, ARENA_SIZE, HL_MEMORY_PLAIN);
		arena.next = fresh;
		arena.end = fresh + ARENA_SIZE;
	}
	arena.next += size;
	return arena.next - size;
}

void *hl_memory_take(size_t size)
{
	void *memory = NULL;

	if (size <= LARGEST_IN_ARENA && hl_lock(&hl_own_memory.lock)) {
		memory = take_from_arena(HL_ROUND_UP(size, 64));
		hl_unlock(&hl_own_memory.lock);
	}
	return memory ? memory : hl_memory_map(size);
}

void *hl_memory_spend(size_t size)
{
	hl_quota_spend((int64_t)HL_ROUND_UP(size, 64));
	return hl_memory_take(size);
}

static struct hl_range *withheld_after(uintptr_t address)
{
	struct hl_range *range = hl_ranges_after(&hl_own_memory.ranges, address);

	while (range && !(range->kind & HL_MEMORY_WITHHELD))
		range = hl_ranges_after(&hl_own_memory.ranges, range->end);
	return range;
}

static void advise_withheld(int advice)
{
	if (!hl_lock(&hl_own_memory.lock))
		return;
	for (const struct hl_range *range = withheld_after(0); range; range = withheld_after(range->end))
		HL_SYS(SYS_madvise, range->start, range->end - range->start, advice);
	hl_unlock(&hl_own_memory.lock);
}

void hl_memory_withhold(void)
{
	withholding_pid = hl_sys_getpid();
	advise_withheld(MADV_DONTFORK);
}

void hl_memory_stop_withholding(void)
{
	if (!withholding_pid || withholding_pid != hl_sys_getpid())
		return;
	advise_withheld(MADV_DOFORK);
	withholding_pid = 0;
}

void hl_memory_inherit(void)
{
	if (hl_lock_is_held(&hl_own_memory.lock)) {
		hl_own_memory = (struct hl_own_memory){ 0 };
		arena.next = arena.end = NULL;
	}
	/* The withheld ranges do not exist in the child, and the program may have mapped something else
	 * there. */
	for (const struct hl_range *range; withholding_pid && (range = withheld_after(0));)
		hl_ranges_cut(&hl_own_memory.ranges, *range, NULL);
	withholding_pid = 0;
}

static void *remap(const struct hl_array *array, size_t size)
{
	forget(array->items, array->size);
	long address = HL_SYS(SYS_mremap, array->items, array->size, size, MREMAP_MAYMOVE);
	note(address < 0 ? array->items : (void *)address, address < 0 ? array->size : size, array->use);
	return address < 0 ? NULL : (void *)address;
}

static void *copy_small(const struct hl_array *array, size_t size)
{
	void *items = size <= HL_SMALL_TABLE ? hl_memory_take(size) : hl_memory_map_for(size, array->use);

	return items && array->size ? memcpy(items, array->items, array->size) : items;
}

bool hl_array_grow(struct hl_array *array, size_t size)
{
	size_t grown = array->size ? array->size : FIRST_ARRAY_SIZE;

	while (grown < size)
		grown += HL_MIN(grown, HL_ROUND_UP(grown / 8, LEAST_STEP));
	void *items = array->size > HL_SMALL_TABLE ? remap(array, grown) : copy_small(array, grown);
	if (!items)
		return false;
	hl_quota_spend((int64_t)(grown - array->size));
	array->items = items;
	array->size = grown;
	return true;
}
