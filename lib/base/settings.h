/* settings.h: the options in force, copied at start because the program may overwrite its environment. */
#ifndef HL_BASE_SETTINGS_H
#define HL_BASE_SETTINGS_H

#include "base/compiler.h"
#include "common/options.h"

#include <limits.h>

extern HL_HIDDEN struct hl_settings {
	uint64_t values[HL_OPTION_COUNT];
	const char *bad_variables[HL_OPTION_COUNT]; /* where the default stands in for a bad value */
	char output_name[PATH_MAX];
} hl_settings;

#define HL_SETTING(id) (hl_settings.values[HL_OPT_##id])

void hl_settings_read(char *const *environment);

#endif
