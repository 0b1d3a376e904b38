/* folder.h: lists a folder without malloc. Signals: safe. */
#ifndef HL_COMMON_SYS_FOLDER_H
#define HL_COMMON_SYS_FOLDER_H

#include <stddef.h>

/* Any thread may fill in the first three fields itself, for a folder that is open and not yet read. */
struct hl_listing {
	int fd; /* a negative errno if the folder cannot be opened */
	void *buffer;
	size_t size;
	long at, count;
};

/* These two lend a static buffer. Threads: one at a time, with at most two listings open. */
struct hl_listing hl_listing_open(const char *path);
void hl_listing_close(const struct hl_listing *listing);

/* The next entry's name, valid until the next call. NULL at the end or on an error. */
const char *hl_listing_next(struct hl_listing *listing);

#endif
