#include "base/settings.h"

#include "common/sys/strbuf.h"

#include <string.h>

#define ROOM_FOR(id, key, type, ...) \
	+1 + ((type) >= HL_TYPE_PATH ? HL_MAX_TEXT_VALUE : HL_MAX_OTHER_VALUE) /* NOLINT */

struct hl_settings hl_settings;

/* Picks out the HEAPLINE_ variables, so that a large environment is walked once and not for each option. */
static char *const *own_variables(char *const *environment)
{
	static char *own[2 * HL_OPTION_COUNT + 1];
	size_t count = 0;

	for (char *const *entry = environment; entry && *entry; entry++) {
		if (!hl_starts_with(*entry, HL_VARIABLE_PREFIX))
			continue;
		if (count + 1 == sizeof own / sizeof *own)
			return environment;
		own[count++] = *entry;
	}
	own[count] = NULL;
	return own;
}

void hl_settings_read(char *const *environment)
{
	static HL_LARGE_BSS char copies[0 HL_OPTIONS(ROOM_FOR)];
	char *unused = copies;

	environment = own_variables(environment);
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		const struct hl_option *option = &hl_options[id];
		const char *variable, *text = hl_option_lookup(option, environment, &variable);
		bool good = text && hl_option_parse(option, text, &hl_settings.values[id]);

		hl_settings.bad_variables[id] = text && !good ? variable : NULL;
		hl_settings.texts[id] = good ? unused : NULL;
		if (good)
			unused = mempcpy(unused, text, strlen(text) + 1);
		else
			hl_option_parse(option, option->fallback, &hl_settings.values[id]);
	}
}
