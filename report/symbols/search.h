/* search.h: where binaries and their debug files are looked for. It only lists places: whoever opens one
 * checks that the right file is there. */
#ifndef HL_SYMBOLS_SEARCH_H
#define HL_SYMBOLS_SEARCH_H

#include "report/util/error.h"

struct hl_search {
	char *sysroot; /* may be NULL */
	HL_ARRAY(char *) debug_dirs;
};

/* Fails, naming the option, if the sysroot or a debug folder is not a folder. */
int hl_search_check(const struct hl_search *search, struct hl_error *error);

/* Paths on this machine, the likeliest first. All zero is an empty list. */
struct hl_places {
	char **items;
	size_t count, capacity;
};

void hl_places_free(struct hl_places *places);

/* In these, `path` is as the recorded machine saw it, and `build_id` is in hex and may be empty. */

/* The path below the sysroot, where links stay inside as after chroot, and then the path itself. */
void hl_search_recorded(const struct hl_search *search, const char *path, struct hl_places *places);
/* Other places for the binary itself. */
void hl_search_copies(const struct hl_search *search, const char *path, const char *build_id,
                      struct hl_places *places);
/* `link` is the name in the binary's .gnu_debuglink, or NULL. */
void hl_search_debug_file(const struct hl_search *search, const char *path, const char *build_id,
                          const char *link, struct hl_places *places);
/* The file that dwz made of what several share. `link` names it in the file that was found at `user`. */
void hl_search_shared_file(const struct hl_search *search, const char *user, const char *build_id,
                           const char *link, struct hl_places *places);

#endif
