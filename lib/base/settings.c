#include "base/settings.h"

struct hl_settings hl_settings;

void hl_settings_read(char *const *environment)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		const struct hl_option *option = &hl_options[id];
		const char *variable, *text = hl_option_lookup(option, environment, &variable);
		bool good = text && hl_option_parse(option, text, &hl_settings.values[id]);

		hl_settings.bad_variables[id] = text && !good ? variable : NULL;
		if (!good)
			hl_option_parse(option, option->fallback, &hl_settings.values[id]);
		if (id == HL_OPT_OUTPUT_NAME) {
			struct hl_text name = HL_TEXT(hl_settings.output_name);
			hl_text_add(&name, good ? text : option->fallback);
		}
	}
}
