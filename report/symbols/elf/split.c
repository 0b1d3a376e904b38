#include "report/symbols/elf/split.h"

#include "report/symbols/elf/elf_file.h"
#include "report/symbols/elf/units.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <unistd.h>

/* The paths that libdw tries. It cannot be told another, but it does check the unit's ID. */
enum { DWP_FILE, BESIDE_BINARY, AS_COMPILED, PATH_COUNT };

static void list_paths(Dwarf_Die *unit, const char *path, const char *name, char *paths[PATH_COUNT])
{
	const char *compiled_in = hl_die_string(unit, DW_AT_comp_dir);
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
	const char *name = hl_die_string(unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name
	                                                                           : DW_AT_GNU_dwo_name);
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
