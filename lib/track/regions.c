#include "track/regions.h"

#include "base/allocator.h"
#include "base/program.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "track/resident/large_blocks.h"

#include <linux/futex.h>
#include <string.h>

/* A smaller block in the heap is counted with the allocator's regions, which spares it the lock. */
enum { HUGE_BLOCK = 1 << 20 };

enum { QUEUE_SLOTS = 1280, SLOTS_FOR_HANDLERS = 256, MOST_DRAINS = 4, ARENA_SLOTS = 1024 };

/* The states of a slot in the queue. Any other value is the stamp of the slot's change. */
#define EMPTY 0
#define FILLING UINT64_MAX

struct hl_regions hl_regions HL_CACHE_LINE;

static struct queue {
	uint32_t count, end; /* how many slots are not empty; past the highest slot that was ever used */
	uint64_t states[QUEUE_SLOTS];
	struct hl_region_change changes[QUEUE_SLOTS];
} queue HL_LARGE_BSS;

/* A cache of the arena heaps that are in the set, with their signatures, so that large blocks seldom submit
 * one. */
static uint64_t known_arenas[ARENA_SLOTS] HL_LARGE_BSS;

bool hl_regions_inherit(void)
{
	if (!hl_lock_is_held(&hl_regions.lock) && !queue.count)
		return true;
	hl_regions = (struct hl_regions){ .has_gaps = true };
	memset(&queue, 0, offsetof(struct queue, changes));
	memset(known_arenas, 0, sizeof known_arenas);
	return false;
}

/* Applies the queued changes, oldest first. A change that caused another was in its slot before the other
 * took its stamp. So a search that ignores stamps from after its own start cannot apply the two out of
 * order. */
static void drain(void)
{
	while (HL_ACQUIRE(queue.count)) {
		uint64_t oldest = __atomic_load_n(&hl_regions.clock, __ATOMIC_SEQ_CST) + 1;
		uint32_t found = QUEUE_SLOTS;
		for (uint32_t i = 0, end = HL_ACQUIRE(queue.end); i < end; i++) {
			uint64_t state = HL_ACQUIRE(queue.states[i]);
			if (state != EMPTY && state < oldest) {
				oldest = state;
				found = i;
			}
		}
		if (found == QUEUE_SLOTS)
			return;
		queue.changes[found].apply(&queue.changes[found]);
		HL_PUBLISH(queue.states[found], EMPTY);
		HL_ATOMIC_ADD(queue.count, -1);
	}
}

bool hl_regions_try_lock(void)
{
	if (!hl_try_lock(&hl_regions.lock))
		return false;
	drain();
	return true;
}

/* A change may have come in since the last drain. One that is still being written is not waited for. */
void hl_regions_unlock(void)
{
	hl_unlock(&hl_regions.lock);
	for (int drains = 0;
	     drains < MOST_DRAINS && __atomic_load_n(&queue.count, __ATOMIC_SEQ_CST) && hl_regions_try_lock();
	     drains++)
		hl_unlock(&hl_regions.lock);
}

/* It sleeps on the lock. Threads that map all the time could starve one that only tried it now and then. */
void hl_regions_before_fork(void)
{
	if (!hl_lock_within(&hl_regions.lock, HL_FORK_PATIENCE_NS))
		return;
	drain();
	HL_PUBLISH(hl_regions.is_held_for_fork, true);
}

void hl_regions_after_fork_in_parent(void)
{
	if (!HL_LOAD(hl_regions.is_held_for_fork) || HL_LOAD(hl_regions.lock.holder) != &hl_tls)
		return;
	__atomic_store_n(&hl_regions.is_held_for_fork, false, __ATOMIC_SEQ_CST);
	hl_regions_unlock();
}

void hl_regions_after_fork_in_child(void)
{
	if (!hl_regions.is_held_for_fork)
		return;
	hl_regions.is_held_for_fork = false;
	/* The threads that were filling slots are gone. */
	queue.count = 0;
	for (uint32_t i = 0; i < QUEUE_SLOTS; i++) {
		if (queue.states[i] == FILLING)
			queue.states[i] = EMPTY;
		queue.count += queue.states[i] != EMPTY;
	}
	drain();
	hl_locks_defer(NULL); /* the deferred work was the parent's */
	if (hl_regions.lock.holder == &hl_tls)
		hl_unlock(&hl_regions.lock);
	else
		hl_regions.lock = (struct hl_lock){ 0 };
}

static bool enqueue(const struct hl_region_change *change)
{
	/* Some slots are reserved for a signal handler that has interrupted the lock's holder, since it
	 * cannot wait. */
	uint32_t slots =
		HL_LOAD(hl_regions.lock.holder) == &hl_tls ? QUEUE_SLOTS : QUEUE_SLOTS - SLOTS_FOR_HANDLERS;

	for (uint32_t i = 0; i < slots; i++) {
		uint64_t state = EMPTY;
		uint32_t end = HL_LOAD(queue.end);
		if (HL_LOAD(queue.states[i]) != EMPTY ||
		    !__atomic_compare_exchange_n(&queue.states[i], &state, FILLING, false, __ATOMIC_ACQUIRE,
		                                 __ATOMIC_RELAXED))
			continue;
		while (end <= i && !__atomic_compare_exchange_n(&queue.end, &end, i + 1, true,
		                                                __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
			continue;
		__atomic_add_fetch(&queue.count, 1, __ATOMIC_SEQ_CST);
		queue.changes[i] = *change;
		__atomic_store_n(&queue.states[i], change->added.stamp, __ATOMIC_SEQ_CST);
		return true;
	}
	return false;
}

bool hl_regions_submit(struct hl_region_change *change)
{
	change->added.stamp = hl_regions_stamp();
	if (hl_regions_try_lock()) {
		change->apply(change);
	} else if (enqueue(change)) {
		if (!hl_regions_try_lock())
			return true;
	} else if (hl_lock(&hl_regions.lock)) { /* the holder may only have been preempted */
		drain();
		change->apply(change);
	} else {
		HL_STORE(hl_regions.has_gaps, true);
		return false;
	}
	hl_regions_unlock();
	return true;
}

static void apply(const struct hl_region_change *change)
{
	struct hl_ranges *ranges = change->set;
	bool is_exact = hl_ranges_cut(ranges, change->removed, NULL);
	struct hl_range replaced = change->added;

	replaced.stamp = UINT64_MAX;
	is_exact &= hl_ranges_cut(ranges, replaced, NULL);
	if (!is_exact || (replaced.start < replaced.end && !hl_ranges_add(ranges, change->added)))
		HL_STORE(hl_regions.has_gaps, true);
}

void hl_regions_move_allocator(struct hl_range removed, struct hl_range added)
{
	hl_regions_submit(&(struct hl_region_change){ apply, &hl_regions.allocator, .removed = removed,
	                                              .added = added });
}

/* An arena's heap starts with the address of the arena. The upper half of that address serves as the heap's
 * signature, and is stored as its range's kind. */
static const uint32_t *signature_of(uintptr_t heap)
{
	return (const uint32_t *)heap + 1;
}

void hl_regions_note_arena(const void *block)
{
	uintptr_t number = (uintptr_t)block / HL_GLIBC_HEAP_SIZE, start = number * HL_GLIBC_HEAP_SIZE;

	/* With huge pages, heaps are smaller, and may not start there. */
	if (!hl_allocator.is_glibc || !(hl_glibc_header(block) & HL_GLIBC_IS_IN_ARENA) ||
	    hl_allocator.has_odd_heaps)
		return;
	struct hl_range heap = { .start = start,
		                 .end = start + HL_GLIBC_HEAP_SIZE,
		                 .kind = *signature_of(start) };
	uint64_t note = (uint64_t)number << 32 | heap.kind;
	if (HL_LOAD(known_arenas[number % ARENA_SLOTS]) == note)
		return;
	HL_STORE(known_arenas[number % ARENA_SLOTS], note);
	hl_regions_move_allocator((struct hl_range){ 0 }, heap);
}

/* The heap may be unmapped at any time, so the kernel reads it: this futex request compares the word, and
 * wakes nobody. */
bool hl_regions_is_current(const struct hl_range *range)
{
	return !range->kind || HL_SYS(SYS_futex, signature_of(range->start), FUTEX_CMP_REQUEUE_PRIVATE, 0, 0,
	                              signature_of(range->start) + 1, range->kind) == 0;
}

/* The pages that belong to the block alone; none if the block is too small to follow. */
static struct hl_range pages_of(const void *block, size_t size, bool is_mallocs)
{
	uintptr_t start = (uintptr_t)block, page = hl_program.page_size;
	struct hl_range pages = { .end = (start + size) / page * page, .stamp = UINT64_MAX };

	if (is_mallocs && hl_allocator.is_glibc && hl_glibc_header(block) & HL_GLIBC_IS_MAPPED) {
		pages.start = start / page * page;
		pages.end = HL_ROUND_UP(start + size, page);
	} else {
		pages.start = size >= HUGE_BLOCK ? HL_ROUND_UP(start, page) : pages.end;
	}
	return pages;
}

void hl_regions_add_block(const void *block, size_t size, bool is_mallocs)
{
	struct hl_region_change change = { apply, &hl_regions.blocks,
		                           .added = pages_of(block, size, is_mallocs) };

	hl_large_blocks_add((struct hl_large_block){ (uintptr_t)block, size, is_mallocs });
	if (is_mallocs)
		hl_regions_note_arena(block);
	if (change.added.start < change.added.end)
		hl_regions_submit(&change);
}

void hl_regions_remove_block(const void *block, size_t size, bool is_mallocs)
{
	struct hl_region_change change = { apply, &hl_regions.blocks,
		                           .removed = pages_of(block, size, is_mallocs) };

	hl_large_blocks_remove(block);
	if (change.removed.start < change.removed.end)
		hl_regions_submit(&change);
}
