/* settings.h: the options in force, copied at start because the program may overwrite its environment. */
#ifndef HL_BASE_SETTINGS_H
#define HL_BASE_SETTINGS_H

#include "common/options/options.h"
#include "common/sys/compiler.h"

extern HL_HIDDEN struct hl_settings {
	uint64_t values[HL_OPTION_COUNT];
	const char *bad_variables[HL_OPTION_COUNT]; /* the variable's name, if its value was refused */
	const char *texts[HL_OPTION_COUNT];         /* as given, or NULL */
} hl_settings;

#define HL_SETTING(id) (hl_settings.values[HL_OPT_##id])
#define HL_SETTING_TEXT(id) \
	(hl_settings.texts[HL_OPT_##id] ? hl_settings.texts[HL_OPT_##id] : hl_options[HL_OPT_##id].fallback)

void hl_settings_read(char *const *environment);

#endif
