/* error.h: errors travel up as a negative errno with one line of text, and are printed once.
 * Notes are lines for the user that stop nothing. */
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

struct hl_string_list {
	char **items;
	size_t count, capacity;
};

__attribute__((format(printf, 2, 3))) void hl_string_list_add(struct hl_string_list *notes,
                                                              const char *format, ...);
void hl_string_list_add_all(struct hl_string_list *notes, const struct hl_string_list *others);
/* For short lists: it looks at every note. */
void hl_string_list_add_once(struct hl_string_list *notes, const char *note);
/* Adds each of `others` that is not there yet. */
void hl_string_list_join(struct hl_string_list *notes, const struct hl_string_list *others);
bool hl_string_list_have(const struct hl_string_list *notes, const char *note);
void hl_string_list_free(struct hl_string_list *notes);

#endif
