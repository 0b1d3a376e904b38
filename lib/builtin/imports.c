#include "builtin/imports.h"

#include "bind/slots.h"
#include "builtin/general.h"

/* No code can be made, so the hooks are compiled in. One is taken for each entry that some binary imports. */
#define EIGHT_OF(X, first) \
	X(first##0) X(first##1) X(first##2) X(first##3) X(first##4) X(first##5) X(first##6) X(first##7)
#define EACH_HOOK(X) EIGHT_OF(X, 00) EIGHT_OF(X, 01) EIGHT_OF(X, 02) EIGHT_OF(X, 03) /* in octal */

enum { HOOK_COUNT = 32 };

static struct {
	const struct link_map *library;
	const struct hl_hooked_entry *entries;
	size_t count;
} allocator;

static const struct hl_hooked_entry *served[HOOK_COUNT] HL_LARGE_BSS;

#define DEFINE_HOOK(number) \
	static struct hl_entry_result hook_##number(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, \
	                                            uintptr_t e, uintptr_t f) \
	{ \
		return hl_builtin_call(served[number], (const uintptr_t[]){ HL_ENTRY_ARGUMENTS }, \
		                       HL_HOOK_FRAME); \
	}
#define AS_POINTER(number) hook_##number,

EACH_HOOK(DEFINE_HOOK)

/* NULL if all are taken. */
static hl_entry_function *hook_for(const struct hl_hooked_entry *entry)
{
	static hl_entry_function *const hooks[HOOK_COUNT] = { EACH_HOOK(AS_POINTER) };

	for (size_t i = 0; i < HOOK_COUNT; i++) {
		if (!served[i])
			HL_PUBLISH(served[i], entry);
		if (served[i] == entry)
			return hooks[i];
	}
	return NULL;
}

static void redirect(struct hl_slot slot, void *context)
{
	const struct hl_object *object = context;
	void *function = hl_symbol_in(allocator.library, slot.name).address;

	for (size_t i = 0; function && i < allocator.count; i++) {
		if ((void *)allocator.entries[i].original != function ||
		    hl_symbol_first(slot.name).object != allocator.library)
			continue;
		hl_entry_function *hook = hook_for(&allocator.entries[i]);
		if (!hook || !hl_slot_write(hl_object_binary(object), slot.address, (void *)hook))
			hl_note_loss(HL_LOSS_UNSEEN);
	}
}

void hl_builtin_imports_redirect(const struct hl_object *object)
{
	if (allocator.library)
		hl_slots_visit(object->map, redirect, (void *)object);
}

void hl_builtin_imports_start(const struct link_map *library, const struct hl_hooked_entry *entries,
                              size_t count)
{
	struct hl_object object;

	allocator.library = library;
	allocator.entries = entries;
	allocator.count = count;
	for (const struct link_map *map = _r_debug.r_map; map != library; map = map->l_next)
		if (hl_object_find((uintptr_t)map->l_ld, &object))
			hl_builtin_imports_redirect(&object);
}
