#include "report/symbols/elf/units.h"

#include "report/util/memory.h"
#include "report/util/path.h"

#include <dwarf.h>

enum { MAX_NESTING = 1000 };

/* A function, type or namespace. Ids count from 1, in the order of the file. */
struct scope {
	void *die;
	size_t parent;
};

struct unit {
	Dwarf_CU *key;
	Dwarf_Die die;
	bool walked;
	HL_ARRAY(struct scope) scopes;
	struct hl_code_ranges functions;
};

bool hl_unit_next(Dwarf *dwarf, Dwarf_Off *offset, Dwarf_Die *unit)
{
	size_t header_size;

	for (Dwarf_Off start = *offset;
	     dwarf && dwarf_nextcu(dwarf, start, offset, &header_size, NULL, NULL, NULL) == 0;
	     start = *offset)
		if (dwarf_offdie(dwarf, start + header_size, unit))
			return true;
	return false;
}

char *hl_unit_source_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	return hl_path_tidy(hl_path_join(folder && *folder == '/' ? folder : "", file));
}

static void add_ranges(struct hl_code_ranges *ranges, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1) /* linkers put the code that they discard at 0 or 1 */
			hl_code_ranges_add(ranges, start, end, value);
}

void hl_units_init(struct hl_units *units, Dwarf *dwarf)
{
	Dwarf_Die die;

	*units = (struct hl_units){ .units = HL_SET(Dwarf_CU *, struct unit) };
	for (Dwarf_Off offset = 0; hl_unit_next(dwarf, &offset, &die);) {
		uint32_t id = hl_set_add(&units->units, &die.cu);
		((struct unit *)hl_set_at(&units->units, id))->die = die;
		add_ranges(&units->ranges, &die, id);
	}
	hl_code_ranges_finish(&units->ranges);
}

void hl_units_free(struct hl_units *units)
{
	for (size_t id = 1; id <= units->units.count; id++) {
		struct unit *unit = hl_set_at(&units->units, id);
		free(unit->scopes.items);
		free(unit->functions.items);
	}
	hl_set_clear(&units->units);
	free(units->ranges.items);
	units->ranges = (struct hl_code_ranges){ 0 };
}

static void walk(struct unit *unit, Dwarf_Die *outer, size_t parent, int nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(outer, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
		if (function || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
		    tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
		    tag == DW_TAG_enumeration_type) {
			HL_PUSH(unit->scopes, { die.addr, parent });
			if (function)
				add_ranges(&unit->functions, &die, unit->scopes.count);
			walk(unit, &die, unit->scopes.count, nesting + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module || tag == DW_TAG_try_block ||
		           tag == DW_TAG_catch_block) {
			walk(unit, &die, parent, nesting + 1);
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* A reference may lead to a unit that has no code, or to one in another file. */
static struct unit *walked_unit(struct hl_units *units, Dwarf_Die *member)
{
	struct unit *unit = hl_set_entry(&units->units, &member->cu);

	if (!unit->walked && dwarf_diecu(member, &unit->die, NULL, NULL)) {
		walk(unit, &unit->die, 0, 0);
		hl_code_ranges_finish(&unit->functions);
	}
	unit->walked = true;
	return unit;
}

static bool scope_die(const struct unit *unit, size_t id, Dwarf_Die *die)
{
	return id && dwarf_die_addr_die(dwarf_cu_getdwarf(unit->key), unit->scopes.items[id - 1].die, die);
}

bool hl_units_find(struct hl_units *units, uint64_t address, Dwarf_Die *unit)
{
	uint64_t id = hl_code_ranges_find(&units->ranges, address);

	if (id)
		*unit = ((struct unit *)hl_set_at(&units->units, id))->die;
	return id;
}

bool hl_units_function_at(struct hl_units *units, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
	const struct unit *walked = walked_unit(units, unit);

	return scope_die(walked, hl_code_ranges_find(&walked->functions, address), function);
}

static int by_position(const void *left, const void *right)
{
	const struct scope *a = left, *b = right;

	return HL_COMPARE((uintptr_t)a->die, (uintptr_t)b->die);
}

bool hl_units_parent(struct hl_units *units, Dwarf_Die *die, Dwarf_Die *parent)
{
	const struct unit *unit = walked_unit(units, die);
	const struct scope key = { .die = die->addr };

	if (!unit->scopes.count)
		return false;
	const struct scope *scope =
		bsearch(&key, unit->scopes.items, unit->scopes.count, sizeof key, by_position);
	return scope && scope_die(unit, scope->parent, parent);
}
