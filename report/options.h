/* options.h: the command line of heapline-report. */
#ifndef HL_REPORT_OPTIONS_H
#define HL_REPORT_OPTIONS_H

#include "report/write/exporters.h"

#include <popt.h>

struct hl_export {
	hl_writer *write;
	char *path;
};

struct hl_command {
	struct hl_report_options options;
	HL_ARRAY(struct hl_export) exports;
	const char **inputs; /* NULL after --help and --version, which leave nothing to do */
	poptContext context;
};

/* Free the command after a failure too. */
int hl_command_parse(struct hl_command *command, int argc, char **argv, struct hl_error *error);
void hl_command_free(struct hl_command *command);

#endif
