/* patterns.h: matches a name against a list of shell patterns. */
#ifndef HL_UTIL_PATTERNS_H
#define HL_UTIL_PATTERNS_H

#include <stdbool.h>

/* The list ends with NULL. A star also matches slashes. Most patterns are ruled out by their first plain
 * characters, so long lists are cheap. */
bool hl_matches_any(const char *const *patterns, const char *name);

#endif
