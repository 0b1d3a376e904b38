#include "launcher/settings.h"

#include "common/options/spelling.h"
#include "common/options/units.h"
#include "common/run/job.h"
#include "launcher/help.h"
#include "launcher/malt_keys.h"
#include "launcher/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BLANKS " \t\n"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ2-_" /* 2 is in addr2line */
enum { MAX_KEY = 64 };

void hl_variable_set(const char *name, const char *value)
{
	if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0)
		hl_die(HL_EXIT_FAILED, "cannot set %s: %s", name, strerror(errno));
}

static uint64_t parse_or_refuse(const struct hl_option *option, const char *location, const char *name,
                                const char *string)
{
	char expected[128];
	struct hl_strbuf text = HL_TEXT(expected);
	bool is_signals = option->type == HL_TYPE_SIGNALS;
	uint64_t value;

	if (hl_option_parse(option, string, &value))
		return value;
	if (is_signals && (hl_same_word(string, "help") || hl_same_word(string, "avail"))) {
		hl_help_print_signals(stdout);
		hl_exit_after_printing();
	}
	hl_option_describe_values(&text, option);
	hl_die(HL_EXIT_FAILED, "%s%s must be %s, not '%s'%s", location, name, expected, string,
	       is_signals ? "; the value help lists them" : "");
}

void hl_setting_set_from(const char *location, const struct hl_option *option, const char *value)
{
	uint64_t parsed = value ? parse_or_refuse(option, location, option->key, value) : 0;

	if (!option->variable) {
		hl_malt_key_set(option, parsed);
		return;
	}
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

static void warn(const char *sentence)
{
	hl_say("warning: %s", sentence);
}

void hl_settings_warn(void)
{
	struct hl_job job;

	hl_job_read(&job, environ);
	if (job.rank > 0 || hl_setting_value(HL_OPT_OUTPUT_VERBOSITY) == HL_SILENT)
		return;
	hl_find_unknown_variables(environ, warn);
	hl_malt_keys_warn();
}

/* Steps through all keys that are accepted, with both spellings of each. NULL after the last. */
static const char *key_at(size_t index)
{
	size_t id = index / 2;
	const struct hl_option *option =
		id < HL_OPTION_COUNT ? &hl_options[id] : &hl_malt_keys[id - HL_OPTION_COUNT];

	return index % 2 && option->other_key ? option->other_key : option->key;
}

const char *hl_setting_nearest(const char *key)
{
	const char *nearest = NULL, *known;
	size_t least = SIZE_MAX;

	for (size_t i = 0; (known = key_at(i)); i++) {
		size_t distance = hl_edit_distance(key, known);
		if (!strchr(key, ':')) /* the group may have been left out */
			distance = MIN(distance, hl_edit_distance(key, strchr(known, ':') + 1));
		if (distance < least) {
			least = distance;
			nearest = known;
		}
	}
	return nearest;
}

const struct hl_option *hl_setting_find(const char *location, const char *key)
{
	const struct hl_option *option = hl_option_find(key);

	if (!option && !(option = hl_malt_key_find(key)))
		hl_die(HL_EXIT_FAILED, "%sthere is no setting '%s'; the nearest is %s", location, key,
		       hl_setting_nearest(key));
	return option;
}

bool hl_is_group(const char *word)
{
	const char *known;

	for (size_t i = 0; (known = key_at(i)); i++) {
		char group[MAX_KEY];
		struct hl_strbuf text = HL_TEXT(group);

		hl_strbuf_add_bytes(&text, known, strcspn(known, ":"));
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
