#include "base/proc/maps.h"

#include "common/sys/folder.h"
#include "common/sys/lines.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

void hl_maps_visit(struct hl_maps_reader *reader, void (*visit)(const char *line, void *context),
                   void *context)
{
	struct hl_lines lines = HL_LINES(hl_process_open_own("maps"), reader->chunk, reader->line);

	while (hl_lines_next(&lines))
		if (!lines.line.cut)
			visit(reader->line, context);
	hl_sys_close(lines.fd);
}

struct address_search {
	uintptr_t address;
	char *path;
};

/* `name` is the mapping's address range, such as 7f00-7f80. */
static void read_link_if_at_address(int folder, const char *name, void *context)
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
	hl_folder_list("/proc/self/map_files", read_link_if_at_address,
	               &(struct address_search){ (uintptr_t)address, path });
	return !*path                             ? HL_MAPPED_FILE_UNKNOWN
	       : hl_ends_with(path, " (deleted)") ? HL_MAPPED_FILE_REMOVED
	                                          : HL_MAPPED_FILE_NAMED;
}
