#include "common/options.h"

#include "common/units.h"

#include <limits.h>
#include <string.h>

/* Leaves room for the names of the files in run.procs. */
enum { MAX_PATH_LENGTH = PATH_MAX - 256 };

#define AS_ROW(id, key_, type_, fallback_, ...) \
	[HL_OPT_##id] = { .variable = "HEAPLINE_" #id, \
		          .key = (key_), \
		          .type = (type_), \
		          .fallback = (fallback_), \
		          .help = __VA_ARGS__ },
const struct hl_option hl_options[HL_OPTION_COUNT] = { HL_OPTIONS(AS_ROW) };

static bool same_key(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_");
		b += strspn(b, "-_");
		if (hl_lower(*a) != hl_lower(*b))
			return false;
		if (!*a)
			return true;
	}
}

const struct hl_option *hl_option_find(const char *key)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++)
		if (same_key(key, hl_options[id].key))
			return &hl_options[id];
	return NULL;
}

static bool parse_choice(const char *choices, const char *string, uint64_t *position)
{
	for (*position = 0; *choices; ++*position) {
		char choice[32];
		struct hl_text text = HL_TEXT(choice);

		hl_text_add_bytes(&text, choices, strcspn(choices, "|"));
		if (hl_same_word(choice, string))
			return true;
		choices += text.length + (choices[text.length] == '|');
	}
	return false;
}

bool hl_option_parse(const struct hl_option *option, const char *string, uint64_t *value)
{
	bool on = false;

	*value = 0;
	switch (option->type) {
	case HL_TYPE_BOOL:
		if (*string && !hl_parse_bool(string, &on))
			return false;
		*value = on;
		return true;
	case HL_TYPE_COUNT:
		return hl_parse_count(string, value) && *value >= option->min && *value <= option->max;
	case HL_TYPE_SIZE:
		return !*string || hl_parse_size(string, value);
	case HL_TYPE_CHOICE:
		return parse_choice(option->choices, string, value);
	case HL_TYPE_PATH:
		*value = strlen(string);
		return *value <= MAX_PATH_LENGTH;
	}
	return false;
}

void hl_option_describe_values(struct hl_text *text, const struct hl_option *option)
{
	switch (option->type) {
	case HL_TYPE_BOOL:
		hl_text_add(text, "true or false");
		break;
	case HL_TYPE_COUNT:
		hl_text_format(text, "a number from %lu to %lu", option->min, option->max);
		break;
	case HL_TYPE_SIZE:
		hl_text_add(text, "a size such as 512, 64K or 1.5G");
		break;
	case HL_TYPE_CHOICE:
		hl_text_format(text, "one of %s", option->choices);
		break;
	case HL_TYPE_PATH:
		hl_text_format(text, "a file name of at most %d bytes", MAX_PATH_LENGTH);
		break;
	}
}

const char *hl_environment_get(char *const *environment, const char *name)
{
	size_t length = strlen(name);

	for (; environment && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return *environment + length + 1;
	return NULL;
}

const char *hl_option_lookup(const struct hl_option *option, char *const *environment, const char **variable)
{
	bool use_short = option->short_variable && hl_environment_get(environment, option->short_variable);

	*variable = use_short ? option->short_variable : option->variable;
	return hl_environment_get(environment, *variable);
}
