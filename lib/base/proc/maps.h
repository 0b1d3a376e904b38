/* maps.h: reads the lines of /proc/self/maps. Threads: any, each with a reader of its own. */
#ifndef HL_BASE_PROC_MAPS_H
#define HL_BASE_PROC_MAPS_H

#include <limits.h>

/* Too large for a small thread's stack. */
struct hl_maps_reader {
	char chunk[4096], line[PATH_MAX + 256];
};

/* Calls `visit` for each line, which has no newline. */
void hl_maps_visit(struct hl_maps_reader *reader, void (*visit)(const char *line, void *context),
                   void *context);

#endif
