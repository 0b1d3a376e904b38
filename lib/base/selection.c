#include "base/selection.h"

#include "base/program.h"
#include "base/settings.h"
#include "common/options/lists.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <fnmatch.h>
#include <string.h>

/* Before main, the locale is "C", in which fnmatch does not allocate. */
static bool matches(const char *path)
{
	const char *glob = HL_SETTING_TEXT(FILTER_EXE), *name = strchr(glob, '/') ? path : hl_path_name(path);

	return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool is_script_for(const char *path, const char *interpreter)
{
	char line[256];
	struct stat status;

	/* Reading a pipe would consume the program's input. */
	if (hl_sys_stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    hl_sys_read_file(path, line, sizeof line) < 2 || !hl_starts_with(line, "#!"))
		return false;
	line[strcspn(line, "\r\n")] = '\0';
	for (char *rest = line + 2; rest;)
		if (strcmp(hl_path_name(strsep(&rest, " \t")), interpreter) == 0)
			return true;
	return false;
}

/* Behind "#!/usr/bin/env python3", the script is only an argument of the program that does the work. */
static bool runs_matching_script(void)
{
	enum { MAX_OPTIONS = 4 };
	const char *argument = hl_program.arguments;

	for (size_t i = 1; i < hl_program.argument_count && i <= MAX_OPTIONS + 1; i++) {
		argument += strlen(argument) + 1;
		if (*argument != '-')
			return matches(argument) && is_script_for(argument, hl_path_name(hl_program.name));
	}
	return false;
}

bool hl_selection_includes(int rank)
{
	if (HL_SETTING(FILTER_RANKS) && !hl_ranks_include(HL_SETTING_TEXT(FILTER_RANKS), rank))
		return false;
	return !HL_SETTING(FILTER_EXE) || matches(hl_program.name) || matches(hl_program.executable) ||
	       matches(hl_program.arguments) || runs_matching_script();
}
