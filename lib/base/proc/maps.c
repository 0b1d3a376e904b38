#include "base/proc/maps.h"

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
