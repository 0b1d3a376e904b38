#include "track/shadow.h"

#include "base/allocator.h"
#include "base/memory.h"
#include "common/sys/sys.h"
#include "track/leaves.h"

#include <linux/futex.h>
#include <signal.h>

enum { SLOTS = 1 << HL_SHADOW_BRANCH_BITS, SLOTS_PER_PART = 512, PARTS = SLOTS / SLOTS_PER_PART };

_Static_assert(sizeof(uint32_t) << HL_SHADOW_LEAF_BITS == HL_LEAF_SIZE, "a leaf has a size");

/* A sweep unlinks an empty branch. The next sweep retires it, as it would a leaf, and then makes it spare for
 * reuse. */
enum branch_state { LINKED, UNLINKED, RETIRED, SPARE };

struct shadow_branch {
	intptr_t slots[SLOTS];
	uint64_t used_parts[PARTS / 64];
	struct shadow_branch *next; /* in the list of all branches */
	intptr_t **root;
	enum branch_state state;
};

intptr_t **hl_shadow_roots;
static struct shadow_branch *branches;

/* Any number of threads may add leaves at once, but not while a sweep removes leaves. */
static struct {
	int adders;
	int sweeper; /* the sweeping process, so that a forked child knows not to wait */
} gate HL_CACHE_LINE;

/* glibc has no tiny blocks, so with it their planes need no roots. */
static bool map_roots(void)
{
	uint64_t end = hl_allocator.is_glibc ? HL_SHADOW_TINIES : HL_SHADOW_END;
	size_t size = (end / SLOTS >> HL_SHADOW_LEAF_BITS) * sizeof *hl_shadow_roots;
	intptr_t **none = NULL, **fresh = hl_memory_map_for(size, HL_MEMORY_SPARSE);

	if (fresh && !__atomic_compare_exchange_n(&hl_shadow_roots, &none, fresh, false, __ATOMIC_ACQ_REL,
	                                          __ATOMIC_ACQUIRE))
		hl_memory_unmap(fresh, size);
	return fresh;
}

bool hl_shadow_start(void)
{
	gate.adders = gate.sweeper = 0;
	return hl_shadow_roots || map_roots();
}

static void begin_adding(void)
{
	for (;;) {
		__atomic_add_fetch(&gate.adders, 1, __ATOMIC_SEQ_CST);
		int sweeper = __atomic_load_n(&gate.sweeper, __ATOMIC_SEQ_CST);
		if (HL_LIKELY(!sweeper) || sweeper != hl_sys_getpid())
			return;
		HL_ATOMIC_ADD(gate.adders, -1);
		HL_SYS(SYS_futex, &gate.sweeper, FUTEX_WAIT_PRIVATE, sweeper, NULL);
	}
}

static struct shadow_branch *take_branch(void)
{
	struct shadow_branch *branch;

	for (branch = HL_ACQUIRE(branches); branch; branch = branch->next) {
		enum branch_state spare = SPARE;
		if (__atomic_compare_exchange_n(&branch->state, &spare, LINKED, false, __ATOMIC_ACQUIRE,
		                                __ATOMIC_RELAXED))
			return branch;
	}
	branch = hl_memory_map_for(sizeof *branch, HL_MEMORY_SPARSE);
	while (branch && !__atomic_compare_exchange_n(&branches, &branch->next, branch, true,
	                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		continue;
	return branch;
}

/* The distance from where the key's root points to the first slot of its branch. */
static uintptr_t offset_of_branch(uint64_t key)
{
	return (key >> HL_SHADOW_LEAF_BITS) / SLOTS * sizeof(intptr_t[SLOTS]);
}

/* Returns the root. */
static HL_COLD intptr_t *add_branch(uint64_t key)
{
	struct shadow_branch *fresh = take_branch();
	intptr_t *found = NULL, *root = (intptr_t *)((uintptr_t)fresh - offset_of_branch(key));

	if (!fresh)
		return NULL;
	fresh->root = hl_shadow_root_of(key);
	if (__atomic_compare_exchange_n(fresh->root, &found, root, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return root;
	HL_PUBLISH(fresh->state, SPARE);
	return found;
}

static bool add_leaf(uint64_t key)
{
	intptr_t *root = HL_ACQUIRE(*hl_shadow_root_of(key)), none = 0;
	uint32_t *leaf = root || (root = add_branch(key)) ? hl_leaves_take() : NULL;
	struct shadow_branch *branch = (struct shadow_branch *)((uintptr_t)root + offset_of_branch(key));
	size_t slot = (key >> HL_SHADOW_LEAF_BITS) % SLOTS, part = slot / SLOTS_PER_PART;

	if (!leaf)
		return false;
	if (!(HL_LOAD(branch->used_parts[part / 64]) >> part % 64 & 1))
		__atomic_or_fetch(&branch->used_parts[part / 64], (uint64_t)1 << part % 64, __ATOMIC_RELAXED);
	if (!__atomic_compare_exchange_n(&branch->slots[slot], &none, (intptr_t)leaf, false, __ATOMIC_RELEASE,
	                                 __ATOMIC_RELAXED))
		hl_leaves_give_back(leaf);
	return true;
}

uint32_t *hl_shadow_add(uint64_t key)
{
	begin_adding();
	uint32_t *entry = add_leaf(key) ? hl_shadow_find(key) : NULL;
	__atomic_sub_fetch(&gate.adders, 1, __ATOMIC_RELEASE);
	return entry;
}

uint32_t *hl_shadow_make(uint64_t key)
{
	if (!HL_ACQUIRE(hl_shadow_roots) && !map_roots())
		return NULL;
	uint32_t *entry = hl_shadow_find(key);
	return entry ? entry : hl_shadow_add(key);
}

static bool is_empty(intptr_t slot)
{
	typedef uint64_t lane __attribute__((vector_size(16), may_alias));
	const lane *lanes = (const lane *)(slot & ~HL_SHADOW_RETIRED);

	for (size_t i = 0; i < HL_LEAF_SIZE / sizeof *lanes; i += 4) {
		lane any = lanes[i] | lanes[i + 1] | lanes[i + 2] | lanes[i + 3];
		if (any[0] | any[1])
			return false;
	}
	return true;
}

/* NULL if the part has no leaves. */
static intptr_t *slots_of_part(struct shadow_branch *branch, size_t part)
{
	return HL_LOAD(branch->used_parts[part / 64]) >> part % 64 & 1 ? branch->slots + part * SLOTS_PER_PART
	                                                               : NULL;
}

/* The key's leaf, or NULL. *span is how many keys around it have the same answer: a power of two. Unused
 * parts of a branch are not read, which would give them pages. */
static const uint32_t *peek_at_leaf(uint64_t key, uint64_t *span)
{
	intptr_t *root = HL_ACQUIRE(*hl_shadow_root_of(key));
	size_t slot = (key >> HL_SHADOW_LEAF_BITS) % SLOTS;

	*span = (uint64_t)SLOTS << HL_SHADOW_LEAF_BITS;
	if (!root)
		return NULL;
	struct shadow_branch *branch = (struct shadow_branch *)((uintptr_t)root + offset_of_branch(key));
	const intptr_t *slots = slots_of_part(branch, slot / SLOTS_PER_PART);
	*span = (uint64_t)(slots ? 1 : SLOTS_PER_PART) << HL_SHADOW_LEAF_BITS;
	return slots ? (const uint32_t *)(HL_ACQUIRE(slots[slot % SLOTS_PER_PART]) & ~HL_SHADOW_RETIRED)
	             : NULL;
}

uint32_t hl_shadow_peek(uint64_t key)
{
	return hl_shadow_peek_from(&key, key + 1);
}

uint32_t hl_shadow_peek_from(uint64_t *key, uint64_t end)
{
	for (uint64_t at = *key, span; at < end;) {
		const uint32_t *leaf = peek_at_leaf(at, &span);
		uint64_t stop = HL_MIN((at | (span - 1)) + 1, end);
		for (; leaf && at < stop; at++) {
			uint32_t entry = HL_LOAD(leaf[at % (1 << HL_SHADOW_LEAF_BITS)]);
			if (entry) {
				*key = at;
				return entry;
			}
		}
		at = stop;
	}
	return 0;
}

uint32_t hl_shadow_peek_before(uint64_t *key, uint64_t first)
{
	for (uint64_t at = *key, span; at > first;) {
		const uint32_t *leaf = peek_at_leaf(at - 1, &span);
		uint64_t stop = HL_MAX((at - 1) & ~(span - 1), first);
		for (; leaf && at > stop; at--) {
			uint32_t entry = HL_LOAD(leaf[(at - 1) % (1 << HL_SHADOW_LEAF_BITS)]);
			if (entry) {
				*key = at - 1;
				return entry;
			}
		}
		at = stop;
	}
	return 0;
}

bool hl_shadow_retire(void)
{
	bool has_any = false;

	for (struct shadow_branch *branch = HL_ACQUIRE(branches); branch; branch = branch->next) {
		if (HL_LOAD(branch->state) == UNLINKED)
			HL_STORE(branch->state, RETIRED);
		for (size_t part = 0; part < PARTS; part++) {
			intptr_t *slots = slots_of_part(branch, part);
			for (size_t i = 0; slots && i < SLOTS_PER_PART; i++) {
				intptr_t slot = HL_ACQUIRE(slots[i]);
				if (slot && is_empty(slot)) {
					HL_STORE(slots[i], slot | HL_SHADOW_RETIRED);
					has_any = true;
				}
			}
		}
	}
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return has_any;
}

/* Removes the retired leaves of one part of a branch. Returns whether any leaves are left. */
static bool remove_leaves(intptr_t *slots)
{
	bool has_any = false;

	for (size_t i = 0; i < SLOTS_PER_PART; i++) {
		intptr_t slot = HL_ACQUIRE(slots[i]);
		if (slot < 0 && is_empty(slot) &&
		    __atomic_compare_exchange_n(&slots[i], &slot, 0, false, __ATOMIC_ACQ_REL,
		                                __ATOMIC_RELAXED))
			hl_leaves_give_back((const uint32_t *)(slot & ~HL_SHADOW_RETIRED));
		else
			has_any |= slot != 0;
	}
	return has_any;
}

static void remove_from(struct shadow_branch *branch)
{
	bool has_leaves = false, has_unreleased = false;

	if (branch->state == RETIRED)
		branch->state = SPARE;
	for (size_t part = 0; part < PARTS; part++) {
		intptr_t *slots = slots_of_part(branch, part);
		if (slots && remove_leaves(slots)) {
			has_leaves = true;
		} else if (slots) {
			branch->used_parts[part / 64] &= ~((uint64_t)1 << part % 64);
			has_unreleased = true;
		}
	}
	if (has_unreleased)
		hl_memory_release_unused(branch->slots, sizeof(intptr_t[SLOTS_PER_PART]), branch->used_parts,
		                         PARTS);
	if (has_unreleased && !has_leaves) {
		HL_STORE(*branch->root, NULL);
		branch->state = UNLINKED;
	}
}

static void end_removing(uint64_t old_mask)
{
	HL_PUBLISH(gate.sweeper, 0);
	HL_SYS(SYS_futex, &gate.sweeper, FUTEX_WAKE_PRIVATE, INT32_MAX);
	HL_SYS(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
}

/* Threads that add leaves wait for a sweep, so no signal handler may interrupt it. A sweep gives up rather
 * than wait for them. */
static bool begin_removing(uint64_t *old_mask)
{
	enum { TRIES = 16 };
	uint64_t all = UINT64_MAX;

	if (HL_SYS(SYS_rt_sigprocmask, SIG_BLOCK, &all, old_mask, sizeof all) < 0)
		return false;
	__atomic_store_n(&gate.sweeper, hl_sys_getpid(), __ATOMIC_SEQ_CST);
	for (int i = 0; i < TRIES; i++) {
		if (!__atomic_load_n(&gate.adders, __ATOMIC_SEQ_CST))
			return true;
		HL_SYS(SYS_sched_yield);
	}
	end_removing(*old_mask);
	return false;
}

/* Other threads get to add leaves after each branch. */
bool hl_shadow_remove_retired(void)
{
	uint64_t old_mask;

	for (struct shadow_branch *branch = HL_ACQUIRE(branches); branch; branch = branch->next) {
		if (HL_LOAD(branch->state) == SPARE)
			continue;
		if (!begin_removing(&old_mask))
			return false;
		remove_from(branch);
		end_removing(old_mask);
	}
	if (!begin_removing(&old_mask))
		return false;
	hl_leaves_release();
	end_removing(old_mask);
	return true;
}
