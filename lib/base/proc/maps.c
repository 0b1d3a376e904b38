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

/* `name` is a mapping's address range, such as 7f00-7f80. */
static bool has_address(const char *name, uintptr_t address)
{
	uint64_t start, end;

	return hl_scan_number(&name, 16, &start) && *name++ == '-' && hl_scan_number(&name, 16, &end) &&
	       start <= address && address < end;
}

enum hl_mapped_file hl_mapped_file_path(const void *address, char path[PATH_MAX])
{
	struct hl_listing listing = hl_listing_open("/proc/self/map_files");
	long length = 0;

	for (const char *name; (name = hl_listing_next(&listing));)
		if (has_address(name, (uintptr_t)address))
			length = HL_SYS(SYS_readlinkat, listing.fd, name, path, PATH_MAX - 1);
	hl_listing_close(&listing);
	path[length > 0 ? length : 0] = '\0';
	return !*path                             ? HL_MAPPED_FILE_UNKNOWN
	       : hl_ends_with(path, " (deleted)") ? HL_MAPPED_FILE_REMOVED
	                                          : HL_MAPPED_FILE_NAMED;
}
