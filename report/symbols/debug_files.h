/* debug_files.h: finds and opens the files that describe one recorded binary, and none of another build.
 *
 * libdw's own search knows no sysroot, takes a dwz file unchecked, and waits for ever on a FIFO. */
#ifndef HL_SYMBOLS_DEBUG_FILES_H
#define HL_SYMBOLS_DEBUG_FILES_H

#include "report/model/profile/recording.h"
#include "report/symbols/advice.h"
#include "report/symbols/elf/elf_file.h"
#include "report/symbols/search.h"

#include <elfutils/libdw.h>

/* Any file may be absent, but `binary` or `debug` is there. */
struct hl_debug_files {
	struct hl_elf_file binary, debug, dwz, embedded; /* embedded: the symbols in .gnu_debugdata */
	Dwarf *dwarf, *dwz_dwarf;
	const char *dwarf_path;
	struct hl_defect defect; /* why there is no DWARF */
};

/* Close the files after a failure too. */
int hl_debug_files_open(struct hl_debug_files *files, const struct hl_module *module,
                        const struct hl_search *search, struct hl_error *error);
void hl_debug_files_close(struct hl_debug_files *files);

#endif
