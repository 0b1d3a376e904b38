/* lines.h: reads a file of /proc line by line, through the caller's buffers. Threads: any. Signals: safe. */
#ifndef HL_BASE_PROC_LINES_H
#define HL_BASE_PROC_LINES_H

#include <stddef.h>
#include <stdint.h>

/* Set the first four fields, and leave the others 0. */
struct hl_lines {
	int fd;
	long call; /* read, or pread64 for a descriptor that is used again */
	char *piece;
	size_t piece_size;

	long offset, at, count;
	char line[96]; /* a longer one is cut */
};

/* The next line without its line break, or NULL at the end or on an error. */
const char *hl_lines_next(struct hl_lines *lines);

/* For a line such as "VmRSS:  12 kB". It leaves *bytes alone if the line has another key. */
void hl_lines_scan_kib(const char *line, const char *key, int64_t *bytes);

#endif
