#include "common/options/options.h"

#include "common/options/lists.h"
#include "common/options/units.h"
#include "common/sys/system_memory.h"

#include <string.h>

#define AS_ROW(id, key_, type_, fallback_, ...) \
	[HL_OPT_##id] = { .variable = HL_VARIABLE_PREFIX #id, \
		          .key = (key_), \
		          .type = (type_), \
		          .fallback = (fallback_), \
		          .help = __VA_ARGS__ },
const struct hl_option hl_options[HL_OPTION_COUNT] = { HL_OPTIONS(AS_ROW) };

bool hl_same_key(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_ ");
		b += strspn(b, "-_ ");
		if (hl_lower(*a) != hl_lower(*b))
			return false;
		if (!*a)
			return true;
	}
}

const struct hl_option *hl_option_find(const char *key)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++)
		if (hl_same_key(key, hl_options[id].key) ||
		    (hl_options[id].other_key && hl_same_key(key, hl_options[id].other_key)))
			return &hl_options[id];
	return NULL;
}

static bool parse_choice(const char *choices, const char *string, uint64_t *position)
{
	for (*position = 0; *choices; ++*position) {
		char choice[32];
		struct hl_strbuf text = HL_TEXT(choice);

		hl_strbuf_add_bytes(&text, choices, strcspn(choices, "|"));
		if (hl_same_word(choice, string))
			return true;
		choices += text.length + (choices[text.length] == '|');
	}
	return false;
}

static bool parse_size(const char *string, uint64_t *bytes)
{
	uint64_t share;

	if (!hl_parse_percent(string, &share))
		return hl_parse_size(string, bytes);
	*bytes = (uint64_t)((__uint128_t)hl_system_memory_limit("") * share / HL_HUNDRED_PERCENT);
	return share <= HL_HUNDRED_PERCENT;
}

/* A unit in capitals is refused, since 2M is more likely a size. So is a time that rounds to 0, which means
 * off. */
static bool parse_time(const char *string, uint64_t *nanoseconds)
{
	return !strpbrk(string, "HIMNS") && hl_parse_seconds(string, nanoseconds) &&
	       (*nanoseconds || !strpbrk(string, "123456789"));
}

bool hl_option_parse(const struct hl_option *option, const char *string, uint64_t *value)
{
	size_t length = strlen(string);
	bool on = false;

	*value = hl_option_is_text(option) ? length : 0;
	if (length == 0)
		return option->type != HL_TYPE_CHOICE && option->type != HL_TYPE_QUOTA && option->min == 0;
	if (length > (hl_option_is_text(option) ? HL_MAX_TEXT_VALUE : HL_MAX_OTHER_VALUE))
		return false;
	switch (option->type) {
	case HL_TYPE_BOOL:
		if (!hl_parse_bool(string, &on))
			return false;
		*value = on;
		return true;
	case HL_TYPE_COUNT:
		return hl_parse_count(string, value) && *value >= option->min && *value <= option->max;
	case HL_TYPE_SIZE:
		return parse_size(string, value);
	case HL_TYPE_QUOTA:
		*value = HL_AUTO;
		return hl_same_word("auto", string) ||
		       (parse_size(string, value) && (!*value || *value >= HL_LEAST_QUOTA));
	case HL_TYPE_TIME:
		return parse_time(string, value);
	case HL_TYPE_SIGNALS:
		return hl_parse_signals(string, value);
	case HL_TYPE_CHOICE:
		return parse_choice(option->choices, string, value);
	case HL_TYPE_PATH:
		return true;
	case HL_TYPE_GLOB:
		return !strchr(string, '\n');
	case HL_TYPE_RANKS:
		return hl_is_rank_list(string);
	}
	return false;
}

void hl_option_describe(struct hl_strbuf *text, const struct hl_option *option)
{
	hl_strbuf_add(text, option->help);
	if (option->other_key)
		hl_strbuf_format(text, ". Also spelled %s", option->other_key);
}

void hl_option_describe_values(struct hl_strbuf *text, const struct hl_option *option)
{
	static const char descriptions[][56] = {
		[HL_TYPE_BOOL] = "true or false",
		[HL_TYPE_COUNT] = "a number such as 500 or 2M",
		[HL_TYPE_SIZE] = "a size such as 512, 64K, 1.5G or 80%",
		[HL_TYPE_QUOTA] = "auto, 0 or a size from 1M on, such as 256M or 5%",
		[HL_TYPE_TIME] = "seconds, such as 30 or 0.5",
		[HL_TYPE_SIGNALS] = "signals that are safe to catch, such as SIGUSR1,SIGUSR2",
		[HL_TYPE_GLOB] = "a name, or a glob such as cc1*",
		[HL_TYPE_RANKS] = "ranks such as 1,2-4,6",
	};

	if (option->type == HL_TYPE_COUNT && option->max != INT64_MAX)
		hl_strbuf_format(text, "a number from %lu to %lu", option->min, option->max);
	else if (option->type == HL_TYPE_CHOICE)
		hl_strbuf_format(text, "one of %s", option->choices);
	else if (option->type == HL_TYPE_PATH)
		hl_strbuf_format(text, "a file name of at most %d bytes", HL_MAX_TEXT_VALUE);
	else
		hl_strbuf_add(text, descriptions[option->type]);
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
	const char *const names[] = { option->short_variable, option->variable, option->other_variable };

	for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
		const char *string = names[i] ? hl_environment_get(environment, names[i]) : NULL;
		if (string) {
			*variable = names[i];
			return string;
		}
	}
	*variable = option->variable;
	return NULL;
}
