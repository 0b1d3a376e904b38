/* arguments.h: reads the command line, and applies its flags to the settings in their order.
 * It exits after --help, --version or a mistake. */
#ifndef HL_LAUNCHER_ARGUMENTS_H
#define HL_LAUNCHER_ARGUMENTS_H

#include <stdbool.h>

struct hl_request {
	char **command; /* the end of argv, with at least the program in it */
	bool summary_only;
};

struct hl_request hl_arguments_read(int argc, char **argv);

#endif
