#include "hooks/operators.h"

#include "base/allocator.h"
#include "base/symbols.h"
#include "common/sys/strbuf.h"

#define AS_NAME(name, ...) #name,
static const char *const names[] = { HL_NEWS(AS_NAME) HL_DELETES(AS_NAME) };

uint32_t hl_direct_operators;

static bool is_decided;
static struct hl_symbol next[HL_OPERATOR_COUNT];

static bool is_standard_library(const struct link_map *object)
{
	const char *name = hl_path_name(object->l_name);

	return hl_starts_with(name, "libstdc++") || hl_starts_with(name, "libc++");
}

bool hl_operators_decide(enum hl_operator form)
{
	if (HL_ACQUIRE(is_decided))
		return HL_LOAD(hl_direct_operators) >> form & 1;
	hl_allocator_find();

	const struct link_map *own = hl_symbol_own_object();
	bool is_replaced = hl_allocator.is_bypassed || !hl_allocator.has_aligned_alloc;
	uint32_t of_allocator = 0;
	for (int i = 0; i < HL_OPERATOR_COUNT; i++) {
		next[i] = hl_symbol_next(names[i]);
		if (next[i].object == hl_allocator.object)
			of_allocator |= 1U << i;
		else if (next[i].object && !is_standard_library(next[i].object))
			is_replaced = true;
		is_replaced |= hl_symbol_first(names[i]).object != own;
	}
	/* A sanitizer checks that new and delete match, so it must see them as they are. */
	if (hl_allocator.usable_size)
		HL_PUBLISH(hl_direct_operators, is_replaced ? of_allocator : UINT32_MAX);
	HL_PUBLISH(is_decided, true);
	return hl_direct_operators >> form & 1;
}

size_t hl_operators_list_unmatched(const char *unmatched[HL_OPERATOR_COUNT])
{
	size_t count = 0;

	hl_operators_decide(0);
	for (int i = 0; i < HL_OPERATOR_COUNT; i++)
		if (!next[i].address)
			unmatched[count++] = names[i];
	return count;
}

void *hl_operator_next(enum hl_operator form)
{
	/* A plugin that was loaded before the constructor ran is bound to heapline's operator even if it was
	 * withdrawn. */
	return next[form].address ? next[form].address : hl_symbol_next(names[form]).address;
}

bool hl_operator_bypasses_malloc(enum hl_operator form)
{
	return next[form].object == hl_allocator.object;
}
