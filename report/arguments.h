/* arguments.h: reads the command line by the table of options, and refuses what makes no sense. */
#ifndef HL_REPORT_ARGUMENTS_H
#define HL_REPORT_ARGUMENTS_H

#include "report/options.h"

/* Free the command after a failure too. */
int hl_command_parse(struct hl_command *command, int argc, char **argv, struct hl_error *error);

#endif
