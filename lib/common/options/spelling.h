/* spelling.h: what a mistyped key or variable most likely means. No malloc. */
#ifndef HL_COMMON_OPTIONS_SPELLING_H
#define HL_COMMON_OPTIONS_SPELLING_H

#include "common/options/options.h"

/* The Levenshtein distance, ignoring case. Only the first 64 letters count. */
size_t hl_edit_distance(const char *a, const char *b);

/* Calls `warn` with a sentence for each HEAPLINE_ variable that means nothing to heapline. */
void hl_find_unknown_variables(char *const *environment, void warn(const char *sentence));

#endif
