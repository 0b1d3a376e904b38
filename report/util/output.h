/* output.h: an output file that is replaced only once it is whole. "-" is standard output. What is not a
 * regular file, such as a pipe, is written to and never replaced. A symbolic link stays a link. */
#ifndef HL_UTIL_OUTPUT_H
#define HL_UTIL_OUTPUT_H

#include "report/util/error.h"

#include <stdio.h>

struct hl_output {
	FILE *stream;
	const char *path;
	char *target, *temporary;
};

/* One output at a time. After success, hl_output_close must follow. */
int hl_output_open(struct hl_output *output, const char *path, struct hl_error *error);
/* On failure the earlier file stays as it was. */
int hl_output_close(struct hl_output *output, struct hl_error *error);
/* Closes without replacing: the earlier file stays as it was. */
void hl_output_discard(struct hl_output *output);

#endif
