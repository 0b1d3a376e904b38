/* cache.h: the folder that holds copies of binaries (elf_copy.h). Any number of processes on any
 * number of hosts may share it.
 *
 * Nobody waits, and there is no lock. Whoever creates the draft NAME.part makes that copy, and renames it
 * when it is whole. A copy's modification time says when it was last used, and the oldest copies make room
 * for new ones. `folder` is a descriptor. Threads: one at a time. */
#ifndef HL_STORE_BINARIES_CACHE_H
#define HL_STORE_BINARIES_CACHE_H

#include <stdbool.h>
#include <stdint.h>

enum { HL_MOST_CACHED_BINARIES = 2048 };

/* Returns 0 and marks the copy as used if it is there, or else a negative errno. With AT_FDCWD, `name` is a
 * path. */
int hl_binary_cache_use(int folder, const char *name);

/* What the folder may hold under the user's `limit`, and the largest copy that its disk has room for. */
struct hl_binary_cache_limits {
	uint64_t total, one_copy;
};
struct hl_binary_cache_limits hl_binary_cache_limits(int folder, uint64_t limit);

/* The descriptor of a new draft. Negative if another process is making that copy, or has just failed to. */
int hl_binary_cache_create_draft(int folder, const char *name);

/* Gives the draft its size, and removes the least recently used files until all fit in `total`. False if they
 * cannot. */
bool hl_binary_cache_make_room(int folder, int draft, uint64_t size, uint64_t total);

/* Closes the draft, and gives it its name if it `is_whole`. */
void hl_binary_cache_finish(int folder, const char *name, int draft, bool is_whole);

#endif
