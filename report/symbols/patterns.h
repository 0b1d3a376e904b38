/* patterns.h: matches a name against a list of shell patterns. Most of them are ruled out by comparing their
 * first plain characters, so that long lists are cheap. */
#ifndef HL_SYMBOLS_PATTERNS_H
#define HL_SYMBOLS_PATTERNS_H

#include <stdbool.h>

/* The list ends with NULL. A star also matches slashes. */
bool hl_matches_any(const char *const *patterns, const char *name);

#endif
