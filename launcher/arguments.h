/* arguments.h: reads the command line, and applies the files of -c and then the other flags.
 * It exits after --help, --version or a mistake. */
#ifndef HL_LAUNCHER_ARGUMENTS_H
#define HL_LAUNCHER_ARGUMENTS_H

#include <stdbool.h>

struct hl_request {
	char **command; /* the end of argv, with at least the program in it unless prints_config */
	bool summary_only, prints_config;
};

struct hl_request hl_arguments_read(int argc, char **argv);

#endif
