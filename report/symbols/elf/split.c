#include "report/symbols/elf/split.h"

#include "report/symbols/elf/elf_file.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <unistd.h>

/* Where libdw looks. It cannot be given a file, but it does check the unit's ID. */
enum { DWP_FILE, BESIDE_BINARY, AS_COMPILED, PLACES };

static const char *string_of(Dwarf_Die *unit, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, name, &attribute));
}

static void list_places(Dwarf_Die *unit, const char *path, const char *name, char *paths[PLACES])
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

static void note_cause(char *const paths[PLACES], struct hl_lack *lack)
{
	for (int i = 0; i < PLACES; i++) {
		if (access(paths[i], R_OK) != 0 || hl_path_is_special(paths[i]))
			continue;
		bool unsupported = i == DWP_FILE && !_ELFUTILS_PREREQ(0, 191);
		hl_lack_note(lack, unsupported ? HL_LACK_DWP_SUPPORT : HL_LACK_FRESH_SPLIT_FILE, paths[i]);
	}
	hl_lack_note(lack, HL_LACK_SPLIT_FILE, paths[AS_COMPILED]);
}

bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_lack *lack)
{
	char *paths[PLACES];
	uint8_t type;
	Dwarf_Die split;

	*whole = *unit;
	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 || type != DW_UT_skeleton)
		return true;
	const char *name =
		string_of(unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
	if (!name) {
		hl_lack_note(lack, HL_LACK_SOUND_DWARF, path);
		return false;
	}
	list_places(unit, path, name, paths);
	bool found = true;
	for (int i = 0; i < PLACES; i++)
		found = found && !hl_path_is_special(paths[i]);
	/* libdw would follow a dwz link in the split file by itself. */
	found = found && dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	        split.cu && !hl_elf_section(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), ".gnu_debugaltlink");
	if (found)
		*whole = split;
	else
		note_cause(paths, lack);
	for (int i = 0; i < PLACES; i++)
		free(paths[i]);
	return found;
}
