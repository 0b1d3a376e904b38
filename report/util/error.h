/* error.h: errors travel up as a negative errno with one line of text, and are printed once. */
#ifndef HL_UTIL_ERROR_H
#define HL_UTIL_ERROR_H

#include "report/util/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>

struct hl_error {
	char message[PATH_MAX + 512];
};

__attribute__((format(printf, 2, 3))) void hl_error_set(struct hl_error *error, const char *format, ...);

/* Sets the message and has the value `code`. */
#define HL_FAIL(error, code, ...) (hl_error_set(error, __VA_ARGS__), (code))

/* Sets "cannot ACTION PATH: the text of errno" and returns -errno. */
int hl_fail_errno(struct hl_error *error, const char *action, const char *path);

#endif
