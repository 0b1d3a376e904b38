/* flags.h: the launcher's flags, declared once for the parser, --help and the man page. */
#ifndef HL_LAUNCHER_FLAGS_H
#define HL_LAUNCHER_FLAGS_H

#include <stddef.h>

#define HL_DEFAULT_OUTPUT "heapline.%e.%p.csv"

enum hl_flag_id {
	HL_ARG_OUTPUT,
	HL_ARG_SUMMARY_ONLY,
	HL_ARG_QUIET,
	HL_ARG_STACK,
	HL_ARG_CONFIG,
	HL_ARG_OPTION,
	HL_ARG_PRINT_CONFIG,
	HL_ARG_HELP,
	HL_ARG_HELP_SETTINGS,
	HL_ARG_VERSION,
	HL_ARG_COUNT
};

struct hl_launcher_flag {
	const char *name;
	char letter;       /* or 0 */
	const char *value; /* what its value is called; NULL if it takes none */
	const char *help;
};

static const struct hl_launcher_flag hl_flags[HL_ARG_COUNT] = {
	[HL_ARG_OUTPUT] = { "output", 'o', "FILE",
	                    "Write the totals to FILE, and the profile with the stacks beside it (default: "
	                    "heapline.PROGRAM.PID.csv). A finished run of that name is replaced. One that "
	                    "was killed or is still going moves to NAME.earlier/" },
	[HL_ARG_SUMMARY_ONLY] = { "summary-only", 0, NULL,
	                          "Count the totals only: no stacks, and no file unless -o is given" },
	[HL_ARG_QUIET] = { "quiet", 'q', NULL, "Print no summary line and no warnings" },
	[HL_ARG_STACK] = { "stack", 's', "MODE",
	                   "How stacks are taken: backtrace (default), enter-exit, python or none" },
	[HL_ARG_CONFIG] = { "config", 'c', "FILE",
	                    "Read settings from an INI file. The other flags override them" },
	[HL_ARG_OPTION] = { "option", 'O', "GROUP:KEY=VALUE",
	                    "Change a setting. Repeat the flag, or separate several with ';'" },
	[HL_ARG_PRINT_CONFIG] = { "print-config", 0, NULL,
	                          "Print the settings in force as an INI file for -c, and run nothing" },
	[HL_ARG_HELP] = { "help", 'h', NULL, "Print examples and the flags" },
	[HL_ARG_HELP_SETTINGS] = { "help-settings", 0, NULL, "Print all settings for -O and -c, by topic" },
	[HL_ARG_VERSION] = { "version", 0, NULL, "Print the version" },
};

#endif
