#include "unwind/signatures.h"

#include "base/memory.h"

#include <string.h>

enum { LEGS = 2048, MOST_TRIES = 5, OFFERS_PER_ROUTE = 16, OFFERS_PER_HIT = 8, REST_PER_OFFER = 16 };

struct table {
	struct hl_route entries[(1 << HL_ROUTE_BITS) + 1];
	struct hl_leg legs[LEGS];
};

struct writer {
	const struct hl_hook_frame *hook;
	struct hl_leg *legs;
	uint32_t count;
	bool has_failed;
};

static void put_word(struct writer *writer, uintptr_t address)
{
	uintptr_t offset = (address - (uintptr_t)writer->hook) / sizeof address;
	struct hl_leg *leg = &writer->legs[writer->count / HL_LEG_WORDS];

	writer->has_failed |= offset > UINT16_MAX || address % sizeof address;
	leg->words[writer->count % HL_LEG_WORDS] = hl_word_at(address);
	leg->offsets[writer->count++ % HL_LEG_WORDS] = (uint16_t)offset;
	leg->is_last = false;
}

/* The return address, the frame pointer and the stack pointer come on top. */
static uint32_t most_legs(const struct hl_stack *stack)
{
	return (uint32_t)((size_t)(stack->top - stack->levels) + stack->top->reading_count + 3) /
	               HL_LEG_WORDS +
	       1;
}

/* Returns how many legs it took, or 0 if a word is out of reach. */
static uint32_t write_route(const struct hl_stack *stack, const struct hl_hook_frame *hook,
                            struct hl_leg *legs)
{
	struct writer writer = { .hook = hook, .legs = legs };

#if HL_CPU_LINKS
	put_word(&writer, (uintptr_t)&hook->return_address);
	put_word(&writer, (uintptr_t)&hook->caller_sp);
#endif
	if (stack->top->needed_fp)
		put_word(&writer, (uintptr_t)&hook->caller_fp);
	for (const struct hl_level *level = stack->top; level != stack->levels; level--) {
		if (!HL_CPU_LINKS || hl_bounds_contain(&stack->bounds, hl_level_slot(level)))
			put_word(&writer, hl_level_slot(level));
		for (size_t i = level->reading_count; i > level[-1].reading_count; i--)
			put_word(&writer, stack->readings[i - 1].address);
	}
	while (writer.count % HL_LEG_WORDS)
		put_word(&writer, (uintptr_t)&hook->return_address);
	legs[writer.count / HL_LEG_WORDS - 1].is_last = true;
	return writer.has_failed ? 0 : writer.count / HL_LEG_WORDS;
}

/* The one that has the key, or else a free one, or else one whose route is then lost. */
static struct hl_route *entry_for(const struct hl_routes *routes, uint64_t key)
{
	struct hl_route *entry = hl_routes_entry(routes, key);

	if (entry[0].key == key || entry[1].key == key)
		return entry + (entry[0].key != key);
	return entry + (entry[0].key && (!entry[1].key || routes->offers % 2));
}

static void enter(struct hl_routes *routes, struct hl_route route, const struct hl_hook_frame *hook)
{
	struct hl_route *entry = entry_for(routes, route.key);
	uintptr_t word;

	for (int tries = 1;
	     tries < MOST_TRIES && entry->key == route.key && !hl_route_holds(routes, entry, hook, &word);
	     tries++) {
		route.key = hl_routes_key_after(route.key, word);
		entry = entry_for(routes, route.key);
	}
	*entry = route;
}

/* Where stacks are too many or too brief, routes cost more than they save, and the thread does without. */
static bool start_over(struct hl_routes *routes)
{
	bool have_paid = routes->hits >= routes->offers / OFFERS_PER_HIT;

	if (!have_paid)
		routes->countdown = (int64_t)routes->offers * REST_PER_OFFER;
	memset(routes->entries, 0, offsetof(struct table, legs));
	routes->hits = routes->offers = 0;
	routes->free_legs = LEGS;
	return have_paid;
}

static bool map_table(struct hl_routes *routes)
{
	struct table *table = hl_memory_map_for(sizeof *table, HL_MEMORY_WITHHELD);

	if (!table) {
		routes->countdown = INT64_MAX;
		return false;
	}
	routes->entries = table->entries;
	routes->mask = (1 << HL_ROUTE_BITS) - 1;
	return true;
}

void hl_routes_add(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                   uint32_t number)
{
	struct hl_routes *routes = &stack->routes;
	uint64_t key = hl_routes_key(hook, context, routes->era + stack->rules_era);

	/* An uneven pace cannot fall in step with a loop. */
	routes->countdown = (int64_t)(hl_map_key(key + routes->offers) % OFFERS_PER_ROUTE * 2);
	if (!stack->levels[1].sp || most_legs(stack) > LEGS / 8 || (!routes->mask && !map_table(routes)))
		return;
	if (most_legs(stack) > routes->free_legs && !start_over(routes))
		return;
	routes->offers += (uint64_t)routes->countdown + 1;

	struct table *table = (struct table *)routes->entries;
	struct hl_leg *legs = &table->legs[LEGS - routes->free_legs];
	uint32_t count = write_route(stack, hook, legs);
	routes->free_legs -= count;
	if (count)
		enter(routes, (struct hl_route){ key, number, (uint32_t)((char *)legs - (char *)table) },
		      hook);
}
