#include "track/pools/queue.h"

enum { SLOTS_PER_PART = 4096, MOST_PARTS = 1024 };

/* Slots are numbered from 1. Each is in a list: that of the queue, newest first, or that of unused slots. */
struct queue_slot {
	struct hl_pool_change change;
	uint32_t next;
};

/* `turn` counts the changes to the list. Without it, a thread could take a first slot that has left the list
 * and come back, and keep its old successor. */
union unused_list {
	struct {
		uint32_t first, turn;
	};
	uint64_t bits;
};

uint32_t hl_pool_queue_newest;

static union unused_list unused;
static uint64_t made_count;
static struct queue_slot *parts[MOST_PARTS] HL_LARGE_BSS;

static struct queue_slot *slot_at(uint32_t id)
{
	return HL_ACQUIRE(parts[id / SLOTS_PER_PART]) + id % SLOTS_PER_PART;
}

static uint32_t make_slot(void)
{
	uint64_t id = __atomic_add_fetch(&made_count, 1, __ATOMIC_RELAXED);

	if (id / SLOTS_PER_PART >= MOST_PARTS)
		return 0;
	struct queue_slot **part = &parts[id / SLOTS_PER_PART];
	if (!HL_ACQUIRE(*part)) {
		struct queue_slot *slots = hl_memory_map(SLOTS_PER_PART * sizeof *slots);
		if (!slots)
			return 0;
		if (!__sync_bool_compare_and_swap(part, NULL, slots))
			hl_memory_unmap(slots, SLOTS_PER_PART * sizeof *slots);
	}
	return (uint32_t)id;
}

static bool replace_first_unused(union unused_list seen, uint32_t first)
{
	union unused_list changed = { .first = first, .turn = seen.turn + 1 };

	return __sync_bool_compare_and_swap(&unused.bits, seen.bits, changed.bits);
}

static uint32_t take_slot(void)
{
	for (;;) {
		union unused_list seen = { .bits = HL_ACQUIRE(unused.bits) };
		if (!seen.first)
			return make_slot();
		if (replace_first_unused(seen, HL_LOAD(slot_at(seen.first)->next)))
			return seen.first;
	}
}

static void give_back(uint32_t id)
{
	union unused_list seen;

	do {
		seen.bits = HL_LOAD(unused.bits);
		HL_STORE(slot_at(id)->next, seen.first);
	} while (!replace_first_unused(seen, id));
}

bool hl_pool_queue_add(const struct hl_pool_change *change)
{
	uint32_t id = take_slot(), newest;

	if (!id)
		return false;
	slot_at(id)->change = *change;
	do {
		newest = HL_LOAD(hl_pool_queue_newest);
		HL_STORE(slot_at(id)->next, newest);
	} while (!__sync_bool_compare_and_swap(&hl_pool_queue_newest, newest, id));
	return true;
}

/* Returns the new first slot. */
static uint32_t reverse(uint32_t id)
{
	uint32_t previous = 0;

	while (id) {
		uint32_t next = slot_at(id)->next;
		HL_STORE(slot_at(id)->next, previous);
		previous = id;
		id = next;
	}
	return previous;
}

void hl_pool_queue_drain(void (*apply)(const struct hl_pool_change *change))
{
	uint32_t id = reverse(__atomic_exchange_n(&hl_pool_queue_newest, 0, __ATOMIC_ACQUIRE));

	while (id) {
		uint32_t next = slot_at(id)->next;
		apply(&slot_at(id)->change);
		give_back(id);
		id = next;
	}
}
