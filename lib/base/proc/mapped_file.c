#include "base/proc/mapped_file.h"

#include "common/sys/folder.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

struct address_search {
	uintptr_t address;
	char *path;
};

/* `name` is the mapping's address range, such as 7f00-7f80. */
static void consider(int folder, const char *name, void *context)
{
	const struct address_search *search = context;
	const char *at = name;
	uint64_t start, end;

	if (!hl_scan_number(&at, 16, &start) || *at++ != '-' || !hl_scan_number(&at, 16, &end) ||
	    search->address < start || search->address >= end)
		return;
	long length = HL_SYS(SYS_readlinkat, folder, name, search->path, PATH_MAX - 1);
	search->path[length > 0 ? length : 0] = '\0';
}

enum hl_mapped_file hl_mapped_file_path(const void *address, char path[PATH_MAX])
{
	*path = '\0';
	hl_folder_list("/proc/self/map_files", consider,
	               &(struct address_search){ (uintptr_t)address, path });
	return !*path                             ? HL_MAPPED_FILE_UNKNOWN
	       : hl_ends_with(path, " (deleted)") ? HL_MAPPED_FILE_REMOVED
	                                          : HL_MAPPED_FILE_NAMED;
}
