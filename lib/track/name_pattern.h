/* name_pattern.h: one name for many that differ only in their numbers. Threads: any. */
#ifndef HL_TRACK_NAME_PATTERN_H
#define HL_TRACK_NAME_PATTERN_H

/* Replaces each number with a *, also one in hex that stands alone: "conn-17" and "conn-3fa8" both become
 * "conn-*". `pattern` needs no more room than `name`, and may be the same. */
void hl_name_pattern(const char *name, char *pattern);

#endif
