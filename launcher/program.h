/* program.h: finds and starts a program as a shell does. Failures are negative errnos. */
#ifndef HL_LAUNCHER_PROGRAM_H
#define HL_LAUNCHER_PROGRAM_H

#include <limits.h>

/* 0 if `path` is a file that this user may execute. */
int hl_program_check(const char *path);

/* Searches PATH, unless `name` has a slash. On success, `path` has one. */
int hl_program_find(const char *name, char path[PATH_MAX]);

/* Returns only on failure. A text file with no #! line goes to /bin/sh. */
int hl_program_exec(const char *path, char *const *command);

#endif
