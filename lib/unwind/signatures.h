/* signatures.h: the stacks that a thread has often, each with a number for its user.
 *
 * A route lists the words on the stack that an earlier walk rested on. If they all hold, a walk would find
 * the same frames again. Those loads do not depend on each other, unlike a walk's. A route is found by where
 * it starts. If a word differs, its value leads to another route that starts alike. No word is read unless
 * those before it hold, since a frame may have pages that cannot be read. Threads and signals: as in stack.h.
 */
#ifndef HL_UNWIND_SIGNATURES_H
#define HL_UNWIND_SIGNATURES_H

#include "unwind/stack.h"

enum { HL_ROUTE_BITS = 11, HL_LEG_WORDS = 6 };

/* A route is a row of these, from the inside out. Offsets count words from the hook's frame. */
struct hl_leg {
	uintptr_t words[HL_LEG_WORDS];
	uint16_t offsets[HL_LEG_WORDS];
	uint32_t is_last;
} HL_CACHE_LINE;

struct hl_route {
	uint64_t key;
	uint32_t number;
	uint32_t place; /* of its first leg, in bytes from the first entry */
};

void hl_routes_add(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                   uint32_t number);

/* For a stack that had no route, and that hl_stack_capture has just returned. Only some get one, so it is the
 * frequent ones that soon have. `number` is not 0, and holds for this `context` only. */
HL_INLINE void hl_routes_offer(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                               uint32_t number)
{
	if (HL_UNLIKELY(--stack->routes.countdown < 0))
		hl_routes_add(stack, hook, context, number);
}

HL_INLINE uint64_t hl_routes_key(const struct hl_hook_frame *hook, const void *context, uint64_t era)
{
	return (hook->return_address + (uintptr_t)context) * 0x9e3779b97f4a7c15U +
	       (uintptr_t)hook * 0xd6e8feb86659fd93U + era * 0xf1357aea2e62a9c5U;
}

HL_INLINE uint64_t hl_routes_key_after(uint64_t key, uintptr_t other_word)
{
	return (key ^ other_word) * 0x9e3779b97f4a7c15U;
}

/* A key has this entry or the next. */
HL_INLINE struct hl_route *hl_routes_entry(const struct hl_routes *routes, uint64_t key)
{
	return &routes->entries[(key >> (64 - HL_ROUTE_BITS)) & routes->mask];
}

/* If not, *word is the first on the stack that differs. */
HL_INLINE bool hl_route_holds(const struct hl_routes *routes, const struct hl_route *route,
                              const struct hl_hook_frame *hook, uintptr_t *word)
{
	for (const struct hl_leg *leg = (const void *)((const char *)routes->entries + route->place);;
	     leg++) {
#pragma GCC unroll 6
		for (int i = 0; i < HL_LEG_WORDS; i++) {
			*word = ((const uintptr_t *)hook)[leg->offsets[i]];
			if (HL_UNLIKELY(*word != leg->words[i]))
				return false;
		}
		if (leg->is_last)
			return true;
	}
}

/* The number of the route that the caller is on, or 0. */
HL_INLINE uint32_t hl_routes_find(struct hl_routes *routes, const struct hl_hook_frame *hook,
                                  const void *context)
{
	uintptr_t word;

	for (uint64_t key = hl_routes_key(hook, context, routes->era + HL_LOAD(hl_rules.era));;
	     key = hl_routes_key_after(key, word)) {
		const struct hl_route *route = hl_routes_entry(routes, key);
		if (HL_UNLIKELY(route->key != key) && (++route)->key != key)
			return 0;
		if (HL_LIKELY(hl_route_holds(routes, route, hook, &word))) {
			routes->hits++;
			return route->number;
		}
	}
}

#endif
