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

static void list_places(Dwarf_Die *unit, const char *path, const char *name, char *places[PLACES])
{
	const char *compiled_in = string_of(unit, DW_AT_comp_dir);
	char *real = realpath(path, NULL), *folder = hl_path_folder(real ? real : path);
	char *compiled = hl_path_join(compiled_in ? compiled_in : "", name);

	places[DWP_FILE] = hl_format("%s.dwp", real ? real : path);
	places[BESIDE_BINARY] = hl_path_tidy(hl_path_join(folder, name));
	places[AS_COMPILED] = hl_path_tidy(hl_path_join(folder, compiled));
	free(compiled);
	free(folder);
	free(real);
}

static void note_cause(char *const places[PLACES], struct hl_lack *lack)
{
	for (int i = 0; i < PLACES; i++) {
		if (access(places[i], R_OK) != 0 || hl_path_is_special(places[i]))
			continue;
		bool unsupported = i == DWP_FILE && !_ELFUTILS_PREREQ(0, 191);
		hl_lack_note(lack, unsupported ? HL_LACK_DWP_SUPPORT : HL_LACK_FRESH_SPLIT_FILE, places[i]);
	}
	hl_lack_note(lack, HL_LACK_SPLIT_FILE, places[AS_COMPILED]);
}

bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_lack *lack)
{
	char *places[PLACES];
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
	list_places(unit, path, name, places);
	bool found = true;
	for (int i = 0; i < PLACES; i++)
		found = found && !hl_path_is_special(places[i]);
	/* libdw would follow a dwz link in the split file by itself. */
	found = found && dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	        split.cu && !hl_elf_section(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), ".gnu_debugaltlink");
	if (found)
		*whole = split;
	else
		note_cause(places, lack);
	for (int i = 0; i < PLACES; i++)
		free(places[i]);
	return found;
}
