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

struct hl_notes {
	char **items;
	size_t count, capacity;
};

__attribute__((format(printf, 2, 3))) void hl_notes_add(struct hl_notes *notes, const char *format, ...);
void hl_notes_add_all(struct hl_notes *notes, const struct hl_notes *others);
/* For short lists: it looks at every note. */
void hl_notes_add_once(struct hl_notes *notes, const char *note);
/* Adds each of `others` that is not there yet. */
void hl_notes_join(struct hl_notes *notes, const struct hl_notes *others);
bool hl_notes_have(const struct hl_notes *notes, const char *note);
void hl_notes_free(struct hl_notes *notes);

#endif
