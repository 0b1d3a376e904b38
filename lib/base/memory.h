/* memory.h: the library's own memory, zeroed, from mmap. Failure is NULL or false.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_MEMORY_H
#define HL_BASE_MEMORY_H

#include "base/lock.h"
#include "base/ranges.h"
#include "common/sys/compiler.h"

/* The address ranges of all this memory. One may be missing if the lock timed out. */
extern HL_HIDDEN struct hl_own_memory {
	struct hl_lock lock;
	struct hl_ranges ranges;
} hl_own_memory;

enum hl_memory_use {
	HL_MEMORY_PLAIN = 0,
	HL_MEMORY_FILLED = 1, /* it will all be touched, and one call is cheaper than a fault for each page */
	HL_MEMORY_WITHHELD = 2, /* a forked child has no use for it: see hl_memory_withhold */
	HL_MEMORY_SPARSE = 4,   /* no huge pages, which would fill in the unused parts */
};

/* mmap as a raw system call, at any address. After hl_memory_evade_locking, the mapping is not locked, even
 * if the program has asked for MCL_FUTURE. */
long hl_memory_mmap(size_t size, int access, int flags, int fd, uint64_t offset);
void hl_memory_evade_locking(void);

/* Whole pages. */
void *hl_memory_map(size_t size);
void *hl_memory_map_for(size_t size, enum hl_memory_use use);
void hl_memory_unmap(void *memory, size_t size);

/* `used` has a bit for each of `count` parts, a multiple of 64. The pages that hold no used part go back to
 * the kernel. Unused parts must be all zero, and stay unused meanwhile. */
void hl_memory_release_unused(void *parts, size_t part_size, const uint64_t *used, size_t count);

/* Memory that is never freed, aligned to a cache line. Small requests share pages, which saves a short
 * process most of its system calls and faults. A growing table uses it up to HL_SMALL_TABLE bytes. */
enum { HL_SMALL_TABLE = 8 << 10 };
void *hl_memory_take(size_t size);

/* hl_memory_take, counted towards the quota. */
void *hl_memory_spend(size_t size);

/* Between these two calls, fork leaves out the memory marked HL_MEMORY_WITHHELD. Otherwise each page that the
 * parent writes afterwards would cost it a fault and a copy. Only for a process with one thread, outside the
 * library. */
void hl_memory_withhold(void);
void hl_memory_stop_withholding(void);

/* Call it first in a forked child, where the thread that held the lock may not exist. */
void hl_memory_inherit(void);

/* An array that moves as it grows, and counts towards the quota. The owner serialises all use of it. */
struct hl_array {
	void *items;
	size_t size;
	enum hl_memory_use use;
};
bool hl_array_grow(struct hl_array *array, size_t size);

static inline bool hl_array_fit(struct hl_array *array, size_t count, size_t item_size)
{
	return count * item_size <= array->size || hl_array_grow(array, count * item_size);
}

#endif
