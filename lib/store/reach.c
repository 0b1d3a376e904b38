#include "store/reach.h"

#include "common/bulky.h"
#include "store/place.h"

#include <string.h>
#include <unistd.h>

static HL_BULKY char folder[PATH_MAX], procs_folder[PATH_MAX];
static struct hl_file_id folder_id;
static bool is_noted;

void hl_reach_note(void)
{
	const char *name = hl_place.run.name;

	if (is_noted || !*name)
		return;
	struct hl_text text = HL_TEXT(folder), procs = HL_TEXT(procs_folder);
	hl_text_add_bytes(&text, name, (size_t)(hl_path_name(name) - name));
	hl_run_procs_folder(&hl_place.run, &procs);
	folder_id = hl_file_id_at(folder);
	HL_PUBLISH(is_noted, true);
}

bool hl_reach_is_lost(void)
{
	return HL_ACQUIRE(is_noted) && !hl_file_id_equal(hl_file_id_at(folder), folder_id);
}

bool hl_reach_bars_new_files(void)
{
	if (!HL_ACQUIRE(is_noted))
		return false;
	const char *nearest = hl_sys_exists(procs_folder) ? procs_folder : folder;
	return hl_reach_is_lost() || HL_SYS(SYS_faccessat, AT_FDCWD, nearest, W_OK) < 0;
}
