#include "common/sys/lines.h"

#include "common/sys/sys.h"

#include <string.h>

char *hl_lines_next(struct hl_lines *lines)
{
	lines->line = hl_strbuf_in(lines->line.data, lines->line.capacity);
	for (;;) {
		if (lines->at >= lines->count) {
			lines->count = HL_SYS(lines->uses_pread ? SYS_pread64 : SYS_read, lines->fd,
			                      lines->chunk, lines->chunk_size, lines->offset);
			if (lines->count <= 0)
				return !lines->count && lines->line.length ? lines->line.data : NULL;
			lines->offset += lines->count;
			lines->at = 0;
		}
		const char *start = lines->chunk + lines->at;
		size_t left = (size_t)(lines->count - lines->at);
		const char *end = memchr(start, lines->ends_with_nul ? '\0' : '\n', left);
		size_t length = end ? (size_t)(end - start) : left;
		hl_strbuf_add_bytes(&lines->line, start, length);
		lines->at += (long)length + 1;
		if (end)
			return lines->line.data;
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
