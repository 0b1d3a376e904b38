#include "launcher/malt_keys.h"

#include "launcher/message.h"

#include <string.h>

#define NO_ADDR2LINE "heapline-report reads debug information itself, without addr2line"

/* Keys with the same reason are adjacent, so that they share a warning. */
const struct hl_option hl_malt_keys[] = {
	{ .key = "addr2line:bucket", .type = HL_TYPE_COUNT, .max = INT64_MAX, .help = NO_ADDR2LINE },
	{ .key = "addr2line:threads", .type = HL_TYPE_COUNT, .max = INT64_MAX, .help = NO_ADDR2LINE },
	{ .key = "addr2line:huge", .type = HL_TYPE_SIZE, .help = NO_ADDR2LINE },
	{ .key = "stack:addr2line-bucket", .type = HL_TYPE_COUNT, .max = INT64_MAX, .help = NO_ADDR2LINE },
	{ .key = "stack:addr2line-threads", .type = HL_TYPE_COUNT, .max = INT64_MAX, .help = NO_ADDR2LINE },
	{ .key = "stack:addr2line-huge", .type = HL_TYPE_SIZE, .help = NO_ADDR2LINE },
	{ .key = "python:hide-imports",
	  .type = HL_TYPE_BOOL,
	  .help = "what an import allocates keeps its stack" },
	{ .key = "python:mode",
	  .type = HL_TYPE_CHOICE,
	  .choices = "profile|trace",
	  .help = "heapline reads Python's frames and lines without a profile or trace function" },
	{ .key = "c:gpu-malloc", .type = HL_TYPE_BOOL, .help = "heapline does not see the memory of a GPU" },
	{ 0 },
};

static bool is_asked_for[sizeof hl_malt_keys / sizeof *hl_malt_keys];

const struct hl_option *hl_malt_key_find(const char *key)
{
	/* MALT has had three names for time:linear-index, and a row of the option table has room for two. */
	if (hl_same_key(key, "time:linear"))
		return &hl_options[HL_OPT_TIME_LINEAR_INDEX];
	for (const struct hl_option *option = hl_malt_keys; option->key; option++)
		if (hl_same_key(key, option->key))
			return option;
	return NULL;
}

void hl_malt_key_set(const struct hl_option *key, uint64_t value)
{
	is_asked_for[key - hl_malt_keys] = key->type != HL_TYPE_BOOL || value;
}

void hl_malt_keys_warn(void)
{
	char keys[256];
	struct hl_strbuf text = HL_TEXT(keys);

	for (const struct hl_option *option = hl_malt_keys; option->key; option++) {
		if (is_asked_for[option - hl_malt_keys])
			hl_strbuf_format(&text, "%s%s", text.length ? ", " : "", option->key);
		if (text.length && (!option[1].key || strcmp(option[1].help, option->help) != 0)) {
			hl_say("warning: no effect from MALT's %s: %s", keys, option->help);
			text = HL_TEXT(keys);
		}
	}
}
