#include "common/options/settings_text.h"

#include <string.h>

static void add_comment(struct hl_strbuf *text, const struct hl_option *option)
{
	enum { WIDTH = 78 };
	char comment[512];
	struct hl_strbuf whole = HL_TEXT(comment);

	hl_option_describe(&whole, option);
	for (const char *at = comment; *at;) {
		const char *blank = strlen(at) > WIDTH ? memrchr(at, ' ', WIDTH) : NULL;
		size_t length = blank ? (size_t)(blank - at) : strlen(at);

		hl_strbuf_add(text, "; ");
		hl_strbuf_add_bytes(text, at, length);
		hl_strbuf_add(text, "\n");
		at += length + (blank != NULL);
	}
}

static void add_value(struct hl_strbuf *text, const char *value)
{
	bool is_plain = true;

	for (const char *at = value; *at; at++)
		is_plain &= !hl_is_control(*at) && !strchr(" ;#\"'", *at);
	if (is_plain) {
		hl_strbuf_format(text, "%s%s", *value ? " " : "", value);
		return;
	}
	hl_strbuf_add(text, " \"");
	for (const char *at = value; *at; at++) {
		if (hl_is_control(*at))
			hl_strbuf_format(text, "\\x%02x", (unsigned)*at);
		else
			hl_strbuf_format(text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
	}
	hl_strbuf_add(text, "\"");
}

static size_t group_length(int id)
{
	return strcspn(hl_options[id].key, ":");
}

void hl_settings_format(struct hl_strbuf *text, const char *const values[HL_OPTION_COUNT])
{
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		const struct hl_option *option = &hl_options[id];

		if (id == 0 || strncmp(option->key, hl_options[id - 1].key, group_length(id) + 1) != 0) {
			hl_strbuf_add(text, "\n[");
			hl_strbuf_add_bytes(text, option->key, group_length(id));
			hl_strbuf_add(text, "]\n");
		}
		add_comment(text, option);
		hl_strbuf_format(text, "%s =", option->key + group_length(id) + 1);
		add_value(text, values[id] ? values[id] : option->fallback);
		hl_strbuf_add(text, "\n");
	}
}
