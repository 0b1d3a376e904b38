/* help.h: the text of --help and --help-settings, and the parts of it that the man page shares. */
#ifndef HL_LAUNCHER_HELP_H
#define HL_LAUNCHER_HELP_H

#include "common/options/options.h"

#include <stdio.h>

void hl_help_print(FILE *out);
void hl_help_print_settings(FILE *out);
void hl_help_print_signals(FILE *out);

/* The heading of each topic, at the first setting of the topic. NULL at the other settings. */
extern const char *const hl_help_topics[HL_OPTION_COUNT];

/* Adds, for example, "true or false; default true; variable HEAPLINE_SNAPSHOT". */
void hl_help_add_facts(struct hl_strbuf *text, const struct hl_option *option);

#endif
