#include "loading/deepbind.h"

#include "base/allocator.h"
#include "base/program.h"
#include "bind/binaries.h"
#include "bind/imports.h"
#include "bind/scopes.h"
#include "bind/slots.h"
#include "loading/glibc_malloc.h"

struct library {
	const struct hl_object *object;
	const struct hl_lookup_scope *scope;
	const struct link_map *own; /* libheapline.so */
};

/* Whether a call through the slot reaches the definition. A slot that points into its own binary is yet to be
 * bound, or is bound to that binary's own function. */
static bool leads_to(const struct library *library, struct hl_slot slot, struct hl_symbol definition)
{
	if (!definition.address || !hl_object_holds(library->object, (uintptr_t)*slot.address))
		return definition.address && *slot.address == definition.address;
	return slot.is_for_calls &&
	       hl_scope_find_definer(library->scope, slot.name,
	                             hl_version_of_symbol(library->object->map, slot.symbol)) ==
	               definition.object;
}

static void redirect(struct hl_slot slot, void *context)
{
	const struct library *library = context;
	const struct hl_object *object = library->object;
	void *hook = hl_symbol_in(library->own, slot.name).address;

	if (!hook)
		return;
	/* The usual hook of malloc would lead to the program's allocator. */
	void *glibc_hook =
		hl_allocator.is_glibc && !hl_allocator.is_bypassed ? NULL : hl_glibc_malloc_hook(slot.name);
	if (glibc_hook && leads_to(library, slot, hl_symbol_in(hl_symbol_glibc(), slot.name)))
		hook = glibc_hook;
	else if (!leads_to(library, slot, hl_binaries_find_after(library->own, slot.name)))
		return;
	hl_slot_write(hl_object_binary(object), slot.address, hook);
}

static void redirect_all(const struct hl_object *object, const struct hl_lookup_scope *scope)
{
	struct library library = { object, scope, hl_symbol_own_object() };

	hl_slots_visit_all(hl_object_binary(object), redirect, &library);
}

void hl_deepbind_examine(const struct hl_object *object)
{
	const struct hl_lookup_scope *scope =
		hl_program_came_with(object->map) ? NULL : hl_scope_before_global(object->map);
	struct hl_object other;

	/* A library that was linked with -Bsymbolic has a first scope with only itself in it. */
	if (!scope || scope->count == 1)
		return;
	hl_allocator_find();
	redirect_all(object, scope);
	/* Nothing announces a library with no _init function. All that came with this one are relocated. */
	for (unsigned i = 0; i < scope->count; i++) {
		const struct link_map *map = scope->binaries[i];
		if (!hl_dynamic_value(map, DT_INIT) && !hl_program_came_with(map) &&
		    hl_scope_before_global(map) == scope && hl_object_find((uintptr_t)map->l_ld, &other))
			redirect_all(&other, scope);
	}
}
