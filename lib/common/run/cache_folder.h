/* cache_folder.h: the user's cache, below XDG_CACHE_HOME or HOME, and the names of the binaries that are kept
 * there. The library writes those, and the report reads them. No malloc. */
#ifndef HL_COMMON_RUN_CACHE_FOLDER_H
#define HL_COMMON_RUN_CACHE_FOLDER_H

#include "common/sys/strbuf.h"

#include <sys/stat.h>

/* The parts of the cache. */
#define HL_CACHE_NAMES "names"
#define HL_CACHE_BINARIES "binaries"

struct hl_cache_folder {
	size_t home_length; /* how much of `path` is HOME; 0 below XDG_CACHE_HOME */
	char path[1024];
};

/* Makes no system call. False if the environment names no place for a cache. */
bool hl_cache_folder_find(struct hl_cache_folder *folder, char *const *environment, const char *part);

/* A descriptor, or a negative errno: -EACCES if it is not the user's alone. */
int hl_cache_folder_open(const struct hl_cache_folder *folder);
/* The same, but a missing folder is made first. */
int hl_cache_folder_make(struct hl_cache_folder *folder);

/* Whether only this user can write to it. Anybody else who could would control the symbols in reports. */
bool hl_cache_is_private(const struct stat *status);

/* Whether a binary is in a folder that only the distribution's packages write to, so that no rebuild replaces
 * it. */
bool hl_is_from_distribution(const char *path);

/* Whether a build ID and a modification time tell the builds of a binary apart for certain. `build_id` may be
 * empty. */
static inline bool hl_cache_can_identify(const char *build_id, uint64_t mtime_ns)
{
	/* A time in whole seconds is often made up, and then equal in all builds. */
	return *build_id || mtime_ns % 1000000000;
}

/* A kept binary is called BUILD-SIZE, in hex. BUILD is the build ID, or else PATH_HASH-MTIME. SIZE is that of
 * the original: a stripped binary has the build ID of the unstripped one, and must not stand in for it. */
enum { HL_KEPT_NAME_SIZE = 168 };
/* Is added to a kept binary's name if the DWARF was too large to keep. */
#define HL_KEPT_SYMBOLS_SUFFIX ".symbols"

/* Adds a kept binary's name. False if the build cannot be identified, or its ID is no hex number. */
bool hl_cache_kept_name(struct hl_strbuf *name, const char *path, const char *build_id, uint64_t size,
                        uint64_t mtime_ns);

#endif
