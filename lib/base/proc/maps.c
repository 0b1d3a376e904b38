#include "base/proc/maps.h"

#include "common/sys/process.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

void hl_maps_visit(struct hl_maps_reader *reader, void (*visit)(const char *line, void *context),
                   void *context)
{
	struct hl_strbuf line = HL_TEXT(reader->line);
	int fd = hl_process_open_own("maps");
	long count;

	while ((count = HL_SYS(SYS_read, fd, reader->piece, sizeof reader->piece)) > 0) {
		for (long i = 0; i < count; i++) {
			if (reader->piece[i] != '\n') {
				hl_strbuf_add_bytes(&line, reader->piece + i, 1);
				continue;
			}
			if (!line.cut)
				visit(line.data, context);
			line = HL_TEXT(reader->line);
		}
	}
	hl_sys_close(fd);
}
