/* help.h: prints --help from the table of options. The shell completions parse its lines. */
#ifndef HL_REPORT_HELP_H
#define HL_REPORT_HELP_H

#include <stdio.h>

void hl_print_report_help(FILE *out);

#endif
