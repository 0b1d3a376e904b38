/* search.h: where binaries and their debug files are looked for. It only lists paths: whoever opens one
 * checks that the right file is there. */
#ifndef HL_SYMBOLS_SEARCH_H
#define HL_SYMBOLS_SEARCH_H

#include "report/util/error.h"

struct hl_search {
	const char *sysroot; /* may be NULL */
	struct hl_string_list debug_dirs;
};

/* Fails, naming the option, if the sysroot or a debug folder is not a folder. */
int hl_search_check(const struct hl_search *search, struct hl_error *error);

/* In these, `path` is as the recorded machine saw it, and `build_id` is in hex and may be empty. */

/* The path below the sysroot, where links stay inside as after chroot, and then the path itself. */
void hl_search_recorded(const struct hl_search *search, const char *path, struct hl_string_list *paths);
/* Other paths for the binary itself. */
void hl_search_copies(const struct hl_search *search, const char *path, const char *build_id,
                      struct hl_string_list *paths);
/* `link` is the name in the binary's .gnu_debuglink, or NULL. */
void hl_search_debug_file(const struct hl_search *search, const char *path, const char *build_id,
                          const char *link, struct hl_string_list *paths);
/* The file that dwz made of what several share. `link` names it in the file that was found at `user`. */
void hl_search_shared_file(const struct hl_search *search, const char *user, const char *build_id,
                           const char *link, struct hl_string_list *paths);

#endif
