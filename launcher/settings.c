#include "launcher/settings.h"

#include "common/units.h"
#include "launcher/help.h"
#include "launcher/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BLANKS " \t\n"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"
enum { MAX_KEY = 64 };

void hl_variable_set(const char *name, const char *value)
{
	if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0)
		hl_die(HL_EXIT_FAILED, "cannot set %s: %s", name, strerror(errno));
}

static uint64_t parse_or_refuse(const struct hl_option *option, const char *place, const char *name,
                                const char *string)
{
	char expected[128];
	struct hl_text text = HL_TEXT(expected);
	bool is_signals = option->type == HL_TYPE_SIGNALS;
	uint64_t value;

	if (hl_option_parse(option, string, &value))
		return value;
	if (is_signals && (hl_same_word(string, "help") || hl_same_word(string, "avail"))) {
		hl_help_print_signals(stdout);
		hl_exit_after_printing();
	}
	hl_option_describe_values(&text, option);
	hl_die(HL_EXIT_FAILED, "%s%s must be %s, not '%s'%s", place, name, expected, string,
	       is_signals ? "; the value help lists them" : "");
}

void hl_setting_set_from(const char *place, const struct hl_option *option, const char *value)
{
	if (value)
		parse_or_refuse(option, place, option->key, value);
	hl_variable_set(option->short_variable ? option->short_variable : option->variable, value);
	if (option->short_variable)
		hl_variable_set(option->variable, NULL);
	if (option->other_variable)
		hl_variable_set(option->other_variable, NULL);
}

void hl_setting_set(enum hl_option_id id, const char *value)
{
	hl_setting_set_from("", &hl_options[id], value);
}

const char *hl_setting_text(enum hl_option_id id)
{
	const char *variable;

	return hl_option_lookup(&hl_options[id], environ, &variable);
}

uint64_t hl_setting_value(enum hl_option_id id)
{
	const char *variable;
	const char *string = hl_option_lookup(&hl_options[id], environ, &variable);

	return parse_or_refuse(&hl_options[id], "", variable, string ? string : hl_options[id].fallback);
}

void hl_settings_check(void)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++)
		hl_setting_value(id);
}

/* Levenshtein's, of the first MAX_KEY letters. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[MAX_KEY + 1], width = strnlen(b, MAX_KEY);

	for (size_t j = 0; j <= MAX_KEY; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < MAX_KEY; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= width; j++) {
			size_t replaced = diagonal + (hl_lower(a[i]) != hl_lower(b[j - 1]));
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[width];
}

const struct hl_option *hl_setting_nearest(const char *key)
{
	const struct hl_option *nearest = hl_options;
	size_t least = SIZE_MAX;

	for (const struct hl_option *option = hl_options; option < hl_options + HL_OPTION_COUNT; option++) {
		size_t distance = edit_distance(key, option->key);
		if (!strchr(key, ':')) /* the group may have been left out */
			distance = MIN(distance, edit_distance(key, strchr(option->key, ':') + 1));
		if (distance < least) {
			least = distance;
			nearest = option;
		}
	}
	return nearest;
}

const struct hl_option *hl_setting_find(const char *place, const char *key)
{
	const struct hl_option *option = hl_option_find(key);

	if (!option)
		hl_die(HL_EXIT_FAILED, "%sthere is no setting '%s'; the nearest is %s", place, key,
		       hl_setting_nearest(key)->key);
	return option;
}

bool hl_is_group(const char *word)
{
	for (const struct hl_option *option = hl_options; option < hl_options + HL_OPTION_COUNT; option++) {
		char group[MAX_KEY];
		struct hl_text text = HL_TEXT(group);

		hl_text_add_bytes(&text, option->key, strcspn(option->key, ":"));
		if (hl_same_key(word, group))
			return true;
	}
	return false;
}

bool hl_is_assignment(const char *word)
{
	size_t group = strspn(word, KEY_LETTERS);

	if (group == 0 || word[group] != ':')
		return false;
	size_t key = strspn(word + group + 1, KEY_LETTERS);
	return key > 0 && word[group + 1 + key] == '=';
}

static char *trim(char *string)
{
	string += strspn(string, BLANKS);
	for (char *end = string + strlen(string); end > string && strchr(BLANKS, end[-1]);)
		*--end = '\0';
	return string;
}

static void assign(char *assignment)
{
	char *value = assignment;
	const char *key = trim(strsep(&value, "="));
	const struct hl_option *option = hl_setting_find("", key);

	if (!value)
		hl_die(HL_EXIT_FAILED, "%s needs a value: -O %s=VALUE", option->key, option->key);
	hl_setting_set_from("", option, trim(value));
}

void hl_settings_assign(const char *list)
{
	char *copy = hl_allocated(strdup(list));

	for (char *rest = copy; rest;) {
		char *assignment = trim(strsep(&rest, ";"));
		if (*assignment)
			assign(assignment);
	}
	free(copy);
}
