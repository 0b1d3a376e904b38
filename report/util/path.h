/* path.h: file names. Results that are not const are to be freed. */
#ifndef HL_UTIL_PATH_H
#define HL_UTIL_PATH_H

#include "common/sys/strbuf.h"

/* Like hl_path_name, but a Python package's __init__.py keeps its folder. */
const char *hl_path_source_name(const char *path);
/* The part below site-packages or Python's standard library, such as "json/decoder.py"; else NULL. */
const char *hl_path_below_python_root(const char *file, bool is_standard);
/* The path up to and including its last slash; empty if there is none. */
char *hl_path_folder(const char *path);
char *hl_path_join(const char *folder, const char *name);
/* Makes one slash of each "//" and "/./", in place, and returns `path`. ".." stays: it may follow a link. */
char *hl_path_tidy(char *path);
/* Removes each "/folder/..", in place, and returns `path`. The result is for comparing, not for opening.
 * Clang spells /usr/include as /usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include. */
char *hl_path_drop_detours(char *path);

/* Where symbolic links in the last component lead, whether or not a file is there. */
char *hl_path_follow(const char *path);

/* A string that is equal for all paths to one name in one folder. The file's inode would not do: a running
 * program keeps replacing its record. */
char *hl_path_identity(const char *path);

#endif
