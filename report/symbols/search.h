/* search.h: lists the paths where a binary or its debug files may be, the likeliest first. The caller opens
 * them, and checks that a file is of the right build. */
#ifndef HL_SYMBOLS_SEARCH_H
#define HL_SYMBOLS_SEARCH_H

#include "report/model/profile/recording.h"
#include "report/util/error.h"

struct hl_search {
	const char *sysroot; /* may be NULL */
	struct hl_string_list debug_dirs;
};

/* Fails, naming the option, if the sysroot or a debug folder is not a folder. */
int hl_search_check(const struct hl_search *search, struct hl_error *error);

/* The functions below add to `paths`. `path` is as the recorded machine saw it, and `build_id` is in hex and
 * may be empty. */

/* The path below the sysroot, where links stay inside as after chroot, and then the path itself. */
void hl_search_recorded(const struct hl_search *search, const char *path, struct hl_string_list *paths);
/* Copies of the binary itself, by build ID and in the debug folders. */
void hl_search_copies(const struct hl_search *search, const char *path, const char *build_id,
                      struct hl_string_list *paths);
/* `link` is the name in the binary's .gnu_debuglink, or NULL. */
void hl_search_debug_file(const struct hl_search *search, const char *path, const char *build_id,
                          const char *link, struct hl_string_list *paths);
/* The file with the DWARF that dwz has moved out of `debug_file`, whose .gnu_debugaltlink is `link`. */
void hl_search_dwz_file(const struct hl_search *search, const char *debug_file, const char *build_id,
                        const char *link, struct hl_string_list *paths);
/* The paths in /proc to the file that a running process has loaded, even if it was replaced or removed. */
void hl_search_process(const struct hl_module *module, struct hl_string_list *paths);
/* The copies that the library kept in the user's cache, the largest first. A copy has a size and a time of
 * its own, so unless it has a build ID, only its name says which build it is from. */
void hl_search_kept_copies(const struct hl_module *module, struct hl_string_list *paths);

/* Whether DEBUGINFOD_URLS names a server. */
bool hl_debuginfod_is_configured(void);
/* Asks those servers for a debug file, through libdw's client and its cache. Returns a descriptor, or -1. */
int hl_debuginfod_fetch(const char *build_id);

#endif
