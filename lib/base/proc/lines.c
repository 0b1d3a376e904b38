#include "base/proc/lines.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>

const char *hl_lines_next(struct hl_lines *lines)
{
	for (size_t length = 0;; length += length < sizeof lines->line - 1) {
		if (lines->at >= lines->count) {
			lines->count = HL_SYS(lines->call, lines->fd, lines->piece, lines->piece_size,
			                      lines->offset);
			if (lines->count <= 0)
				return NULL;
			lines->offset += lines->count;
			lines->at = 0;
		}
		lines->line[length] = lines->piece[lines->at++];
		if (lines->line[length] == '\n') {
			lines->line[length] = '\0';
			return lines->line;
		}
	}
}

void hl_lines_scan_kib(const char *line, const char *key, int64_t *bytes)
{
	uint64_t kibibytes;

	if (*line != *key || !hl_starts_with(line, key))
		return;
	line += strlen(key);
	line += strspn(line, " \t");
	if (hl_scan_number(&line, 10, &kibibytes))
		*bytes = (int64_t)(kibibytes * 1024);
}
