/* escape.h: names, paths and arguments may hold any bytes. These make them harmless text. */
#ifndef HL_UTIL_ESCAPE_H
#define HL_UTIL_ESCAPE_H

#include <stdint.h>
#include <stdio.h>

/* Both return valid UTF-8, to be freed, with \xNN for each byte that is not. The second also does that to
 * control characters and to those that turn the direction of text, and ends in "..." past `limit`
 * characters. */
char *hl_escape_invalid(const char *string);
char *hl_escape_unprintable(const char *string, size_t limit);

/* Prints one line, escaped, and a newline. */
__attribute__((format(printf, 2, 3))) void hl_print_line(FILE *out, const char *format, ...);

#endif
