#include "report/model/profile/recorded.h"

#include "report/util/memory.h"

#include <string.h>

static void parse_line(struct hl_recorded_settings *settings, const char *line, size_t length)
{
	char key[64];
	struct hl_strbuf text = HL_TEXT(key);
	const char *equals = memchr(line, '=', length);
	uint64_t value;

	if (!equals)
		return;
	hl_strbuf_add_bytes(&text, line, (size_t)(equals - line));

	const struct hl_option *option = text.cut ? NULL : hl_option_find(key);
	const char *at = equals + 1;
	if (option && !hl_option_is_text(option) && hl_scan_number(&at, 10, &value) && at == line + length) {
		settings->values[option - hl_options] = value;
		settings->is_given[option - hl_options] = true;
	}
}

void hl_recorded_parse(struct hl_recorded_settings *settings, const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\n");
		parse_line(settings, lines, length);
		lines += length + (lines[length] == '\n');
	}
}

char *hl_recorded_text(const char *lines, enum hl_option_id id)
{
	size_t key_length = strlen(hl_options[id].key);

	while (*lines) {
		size_t length = strcspn(lines, "\n");
		if (strncmp(lines, hl_options[id].key, key_length) == 0 && lines[key_length] == '=')
			return hl_format("%.*s", (int)(length - key_length - 1), lines + key_length + 1);
		lines += length + (lines[length] == '\n');
	}
	return NULL;
}

uint64_t hl_recorded_value(const struct hl_recorded_settings *settings, enum hl_option_id id)
{
	uint64_t usual;

	if (settings->is_given[id])
		return settings->values[id];
	return hl_option_parse(&hl_options[id], hl_options[id].fallback, &usual) ? usual : 0;
}

void hl_recorded_join(struct hl_recorded_settings *sum, const struct hl_recorded_settings *part)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		if (!sum->is_given[id]) {
			sum->values[id] = part->values[id];
			sum->is_given[id] = part->is_given[id];
		}
	}
}
