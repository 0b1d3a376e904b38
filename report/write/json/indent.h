/* indent.h: lays JSON out as it streams by, since a document may be too large for Jansson to hold. */
#ifndef HL_WRITE_JSON_INDENT_H
#define HL_WRITE_JSON_INDENT_H

#include <stdio.h>

/* What is written to the result goes to `out` with one member on each line, indented by 2. Closing it leaves
 * `out` open. */
FILE *hl_json_indent_open(FILE *out);

#endif
