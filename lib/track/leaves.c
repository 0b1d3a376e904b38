#include "track/leaves.h"

#include "base/memory.h"

enum { SMALLEST_SLAB = 256 << 10 };

/* A slab's header and bitmap occupy its first leaves. */
struct slab {
	struct slab *next; /* the next younger slab */
	size_t size, size_with_older;
	size_t cursor; /* the words of `used` before this one were seen full */
	bool has_unreleased;
	uint64_t used[];
};

size_t hl_leaves_bytes;

/* The slabs before the current one were seen full. */
static struct slab *oldest, *current, *last_given_to;

static size_t leaves_in(const struct slab *slab)
{
	return slab->size / HL_LEAF_SIZE;
}

static struct slab *map_slab(size_t size, size_t older_size)
{
	/* The first slab is too small for a huge page, so it can do without HL_MEMORY_SPARSE's extra system
	 * call. */
	struct slab *slab = hl_memory_map_for(size, older_size ? HL_MEMORY_SPARSE : HL_MEMORY_PLAIN);

	if (!slab)
		return NULL;
	slab->size = size;
	slab->size_with_older = older_size + size;
	for (size_t i = 0; i * HL_LEAF_SIZE < sizeof *slab + leaves_in(slab) / 8; i++)
		slab->used[i / 64] |= (uint64_t)1 << i % 64;
	return slab;
}

/* The slab after `older`, which may be NULL. It is made if there is none. */
static struct slab *slab_after(struct slab *older)
{
	struct slab **link = older ? &older->next : &oldest, *found = HL_ACQUIRE(*link);
	size_t older_size = older ? older->size_with_older : 0;

	if (found)
		return found;
	struct slab *fresh = map_slab(HL_ROUND_UP(older_size / 4 + 1, SMALLEST_SLAB), older_size);
	if (!fresh && older_size / 4 >= SMALLEST_SLAB)
		fresh = map_slab(SMALLEST_SLAB, older_size);
	if (!fresh ||
	    __atomic_compare_exchange_n(link, &found, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return fresh;
	hl_memory_unmap(fresh, fresh->size);
	return found;
}

static uint32_t *take_from(struct slab *slab)
{
	for (size_t word = HL_LOAD(slab->cursor); word < leaves_in(slab) / 64;
	     HL_STORE(slab->cursor, ++word)) {
		for (uint64_t used = HL_LOAD(slab->used[word]); ~used;) {
			size_t index = word * 64 + (size_t)__builtin_ctzll(~used);
			if (__atomic_compare_exchange_n(&slab->used[word], &used, used | (used + 1), true,
			                                __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
				return (uint32_t *)((char *)slab + index * HL_LEAF_SIZE);
		}
	}
	return NULL;
}

uint32_t *hl_leaves_take(void)
{
	struct slab *slab = HL_ACQUIRE(current);
	uint32_t *leaf;

	while (!slab || !(leaf = take_from(slab))) {
		slab = slab_after(slab);
		if (!slab)
			return NULL;
		HL_PUBLISH(current, slab);
	}
	HL_ATOMIC_ADD(hl_leaves_bytes, HL_LEAF_SIZE);
	HL_STORE(*leaf, 0); /* a new page that is read first faults twice, and interrupts other cores */
	return leaf;
}

static bool holds(const struct slab *slab, const uint32_t *leaf)
{
	return (uintptr_t)leaf - (uintptr_t)slab < slab->size;
}

void hl_leaves_give_back(const uint32_t *leaf)
{
	struct slab *slab = HL_ACQUIRE(last_given_to);

	if (!slab || !holds(slab, leaf)) {
		for (slab = HL_ACQUIRE(oldest); !holds(slab, leaf);)
			slab = HL_ACQUIRE(slab->next);
		HL_PUBLISH(last_given_to, slab);
	}
	size_t index = ((uintptr_t)leaf - (uintptr_t)slab) / HL_LEAF_SIZE;
	__atomic_and_fetch(&slab->used[index / 64], ~((uint64_t)1 << index % 64), __ATOMIC_RELEASE);
	HL_STORE(slab->has_unreleased, true);
	HL_ATOMIC_ADD(hl_leaves_bytes, -(size_t)HL_LEAF_SIZE);
}

void hl_leaves_release(void)
{
	for (struct slab *slab = oldest; slab; slab = slab->next) {
		if (!slab->has_unreleased)
			continue;
		hl_memory_release_unused(slab, HL_LEAF_SIZE, slab->used, leaves_in(slab));
		slab->has_unreleased = false;
		slab->cursor = 0;
	}
	current = oldest;
}
