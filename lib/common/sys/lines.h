/* lines.h: reads a file line by line, through the caller's buffers. No malloc.
 * Threads: any. Signals: safe. */
#ifndef HL_COMMON_SYS_LINES_H
#define HL_COMMON_SYS_LINES_H

#include "common/sys/strbuf.h"

struct hl_lines {
	int fd;
	bool uses_pread;    /* for a descriptor that is read again and again, from its start */
	bool ends_with_nul; /* and not with a line break, as in /proc/PID/environ */
	char *chunk;
	size_t chunk_size;
	struct hl_strbuf line;  /* `cut` is set if the last line did not fit */
	long offset, at, count; /* `count` is negative after an error */
};

/* Both buffers are arrays. */
#define HL_LINES(descriptor, chunk_, line_) \
	{ \
		.fd = (descriptor), .chunk = (chunk_), .chunk_size = sizeof(chunk_), .line = HL_TEXT(line_) \
	}

/* The next line without its line break, or NULL at the end or on an error. */
char *hl_lines_next(struct hl_lines *lines);

/* For a line such as "VmRSS:  12 kB". It leaves *bytes alone if the line has another key. */
void hl_lines_scan_kib(const char *line, const char *key, int64_t *bytes);

#endif
