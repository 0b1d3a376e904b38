/* escape.h: names, paths and arguments may hold any bytes. These make them harmless text. */
#ifndef HL_UTIL_ESCAPE_H
#define HL_UTIL_ESCAPE_H

#include <stdint.h>
#include <stdio.h>

/* Returns valid UTF-8, to be freed, with \xNN for each invalid byte. */
char *hl_escape_invalid(const char *string);
/* Also escapes control characters and marks that change the direction of text. Past `limit` characters, it
 * ends with "...". */
char *hl_escape_unprintable(const char *string, size_t limit);
/* One field of a CSV file, which a spreadsheet will not run as a formula. NULL is empty. */
char *hl_escape_csv_field(const char *value);

/* Prints one line, escaped, and a newline. */
__attribute__((format(printf, 2, 3))) void hl_print_line(FILE *out, const char *format, ...);

#endif
