/* maps.h: this process's mappings, from /proc. Threads: any, each with a reader of its own. */
#ifndef HL_BASE_PROC_MAPS_H
#define HL_BASE_PROC_MAPS_H

#include <limits.h>

/* Too large for a small thread's stack. */
struct hl_maps_reader {
	char chunk[4096], line[PATH_MAX + 256];
};

/* Calls `visit` for each line of /proc/self/maps, without its line break. */
void hl_maps_visit(struct hl_maps_reader *reader, void (*visit)(const char *line, void *context),
                   void *context);

enum hl_mapped_file { HL_MAPPED_FILE_UNKNOWN, HL_MAPPED_FILE_NAMED, HL_MAPPED_FILE_REMOVED };

/* The present name of the file that is mapped at `address`. It looks at every mapping. Signals: safe. */
enum hl_mapped_file hl_mapped_file_path(const void *address, char path[PATH_MAX]);

#endif
