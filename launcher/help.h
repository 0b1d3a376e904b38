/* help.h: the text of --help. */
#ifndef HL_LAUNCHER_HELP_H
#define HL_LAUNCHER_HELP_H

#include "common/options/options.h"

#include <stdio.h>

void hl_help_print(FILE *out);
void hl_help_print_signals(FILE *out);

/* "true or false; default true; variable HEAPLINE_SNAPSHOT". The man page has this too. */
void hl_help_add_facts(struct hl_strbuf *text, const struct hl_option *option);

#endif
