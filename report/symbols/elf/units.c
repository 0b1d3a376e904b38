#include "report/symbols/elf/units.h"

#include "report/symbols/elf/elf_file.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <unistd.h>

enum { MAX_NESTING = 1000 };

/* A function, type or namespace. Ids count from 1, in the order of the file. */
struct die_scope {
	void *die;
	size_t parent;
};

struct indexed_unit {
	Dwarf_CU *key;
	Dwarf_Die die;
	bool walked;
	HL_ARRAY(struct die_scope) scopes;
	struct hl_code_ranges functions;
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

char *hl_unit_source_path(Dwarf_Die *unit, const char *file)
{
	const char *folder = string_of(unit, DW_AT_comp_dir);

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

	*units = (struct hl_units){ .units = HL_SET(Dwarf_CU *, struct indexed_unit) };
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
		if (!die.cu) /* a unit of an unknown type */
			continue;
		uint32_t id = hl_set_add(&units->units, &die.cu);
		((struct indexed_unit *)hl_set_at(&units->units, id))->die = die;
		add_ranges(&units->ranges, &die, id);
	}
	hl_code_ranges_finish(&units->ranges);
}

void hl_units_free(struct hl_units *units)
{
	for (size_t id = 1; id <= units->units.count; id++) {
		struct indexed_unit *unit = hl_set_at(&units->units, id);
		free(unit->scopes.items);
		free(unit->functions.items);
	}
	hl_set_clear(&units->units);
	free(units->ranges.items);
}

static void walk(struct indexed_unit *unit, Dwarf_Die *outer, size_t parent, int nesting)
{
	Dwarf_Die die;

	for (int end = nesting > MAX_NESTING || dwarf_child(outer, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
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
	}
}

/* A reference may lead to a unit that has no code, or to one in another file. */
static struct indexed_unit *walked_unit(struct hl_units *units, Dwarf_Die *member)
{
	struct indexed_unit *unit = hl_set_entry(&units->units, &member->cu);

	if (!unit->walked && dwarf_diecu(member, &unit->die, NULL, NULL)) {
		walk(unit, &unit->die, 0, 0);
		hl_code_ranges_finish(&unit->functions);
	}
	unit->walked = true;
	return unit;
}

static bool scope_die(const struct indexed_unit *unit, size_t id, Dwarf_Die *die)
{
	return id && dwarf_die_addr_die(dwarf_cu_getdwarf(unit->key), unit->scopes.items[id - 1].die, die);
}

bool hl_units_find(struct hl_units *units, uint64_t address, Dwarf_Die *unit)
{
	uint64_t id = hl_code_ranges_find(&units->ranges, address);

	if (id)
		*unit = ((struct indexed_unit *)hl_set_at(&units->units, id))->die;
	return id;
}

bool hl_units_function_at(struct hl_units *units, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
	const struct indexed_unit *walked = walked_unit(units, unit);

	return scope_die(walked, hl_code_ranges_find(&walked->functions, address), function);
}

static int by_position(const void *left, const void *right)
{
	const struct die_scope *a = left, *b = right;

	return HL_COMPARE((uintptr_t)a->die, (uintptr_t)b->die);
}

bool hl_units_parent(struct hl_units *units, Dwarf_Die *die, Dwarf_Die *parent)
{
	const struct indexed_unit *unit = walked_unit(units, die);
	const struct die_scope key = { .die = die->addr };

	if (!unit->scopes.count)
		return false;
	const struct die_scope *scope =
		bsearch(&key, unit->scopes.items, unit->scopes.count, sizeof key, by_position);
	return scope && scope_die(unit, scope->parent, parent);
}

/* The paths at which libdw looks for a split unit. It cannot be told another, but it does check the unit's
 * ID. */
enum { DWP_FILE, BESIDE_BINARY, AS_COMPILED, PATH_COUNT };

static void list_paths(Dwarf_Die *unit, const char *path, const char *name, char *paths[PATH_COUNT])
{
	const char *compiled_in = string_of(unit, DW_AT_comp_dir);
	char *real = realpath(path, NULL), *folder = hl_path_folder(real ? real : path);
	char *compiled = hl_path_join(compiled_in ? compiled_in : "", name);

	paths[DWP_FILE] = hl_format("%s.dwp", real ? real : path);
	paths[BESIDE_BINARY] = hl_path_tidy(hl_path_join(folder, name));
	paths[AS_COMPILED] = hl_path_tidy(hl_path_join(folder, compiled));
	free(compiled);
	free(folder);
	free(real);
}

static void note_cause(char *const paths[PATH_COUNT], struct hl_defect *defect)
{
	for (int i = 0; i < PATH_COUNT; i++) {
		if (access(paths[i], R_OK) != 0 || hl_path_is_special(paths[i]))
			continue;
		bool unsupported = i == DWP_FILE && !_ELFUTILS_PREREQ(0, 191);
		hl_defect_note(defect, unsupported ? HL_DEFECT_NO_DWP_SUPPORT : HL_DEFECT_STALE_SPLIT_FILE,
		               paths[i]);
	}
	hl_defect_note(defect, HL_DEFECT_NO_SPLIT_FILE, paths[AS_COMPILED]);
}

bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_defect *defect)
{
	char *paths[PATH_COUNT];
	uint8_t type;
	Dwarf_Die split;

	*whole = *unit;
	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 || type != DW_UT_skeleton)
		return true;
	const char *name =
		string_of(unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
	if (!name) {
		hl_defect_note(defect, HL_DEFECT_BAD_DWARF, path);
		return false;
	}
	list_paths(unit, path, name, paths);
	bool found = true;
	for (int i = 0; i < PATH_COUNT; i++)
		found = found && !hl_path_is_special(paths[i]);
	/* libdw would follow a dwz link in the split file by itself. */
	found = found && dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	        split.cu && !hl_elf_section(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), ".gnu_debugaltlink");
	if (found)
		*whole = split;
	else
		note_cause(paths, defect);
	for (int i = 0; i < PATH_COUNT; i++)
		free(paths[i]);
	return found;
}
