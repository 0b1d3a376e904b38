#include "store/output_folder.h"

#include "common/sys/large_bss.h"
#include "store/destination.h"

#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif

static HL_LARGE_BSS char folder[PATH_MAX], procs_folder[PATH_MAX];
static struct hl_file_id folder_id;
static bool is_remembered;

void hl_output_folder_remember(void)
{
	const char *name = hl_destination.run.name;

	if (is_remembered || !*name)
		return;
	struct hl_strbuf text = HL_TEXT(folder);
	hl_strbuf_add_bytes(&text, name, (size_t)(hl_path_name(name) - name));
	hl_destination_procs_folder(procs_folder);
	folder_id = hl_file_id_at(folder);
	HL_PUBLISH(is_remembered, true);
}

bool hl_output_folder_is_lost(void)
{
	return HL_ACQUIRE(is_remembered) && !hl_file_id_equal(hl_file_id_at(folder), folder_id);
}

bool hl_output_folder_bars_new_files(void)
{
	if (!HL_ACQUIRE(is_remembered))
		return false;
	/* Only a real attempt meets every kind of barrier. O_TMPFILE makes a file with no name. */
	int fd = hl_output_folder_is_lost() ? -EACCES
	                                    : hl_sys_open(hl_sys_exists(procs_folder) ? procs_folder : folder,
	                                                  O_TMPFILE | O_RDWR);
	if (fd >= 0)
		hl_sys_close(fd);
	return fd == -EACCES || fd == -EPERM || fd == -EROFS || fd == -EMFILE;
}
