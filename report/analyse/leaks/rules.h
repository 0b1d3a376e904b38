/* rules.h: LeakSanitizer's suppression rules: their text and their patterns. */
#ifndef HL_ANALYSE_LEAKS_RULES_H
#define HL_ANALYSE_LEAKS_RULES_H

#include "report/util/error.h"

#include <stdbool.h>

enum { HL_RULES_SIZE_LIMIT = 1 << 20 };

/* Reads a file of rules of any `kind`, which is for messages. Free `*text`; it is NULL on failure. */
int hl_rules_read_text(const char *path, const char *kind, char **text, struct hl_error *error);

/* Adds the patterns of all good lines, and returns the number of bad ones. `error` then names `origin` and
 * the first of those. */
size_t hl_rules_parse(const char *text, const char *origin, struct hl_string_list *patterns,
                      struct hl_error *error);
/* Bad lines get a warning. If there are only those, it is no file of suppressions, and this fails. */
int hl_rules_read(const char *path, struct hl_string_list *patterns, struct hl_string_list *warnings,
                  struct hl_error *error);

/* Whether the pattern matches part of `string`, which may be NULL. * is any text; ^ and $ anchor the ends. */
bool hl_rule_matches(const char *pattern, const char *string);

#endif
