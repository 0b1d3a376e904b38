#include "common/options/spelling.h"

#include "common/options/units.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_LETTERS = 64 };

size_t hl_edit_distance(const char *a, const char *b)
{
	size_t row[MAX_LETTERS + 1], width = strnlen(b, MAX_LETTERS);

	for (size_t j = 0; j <= MAX_LETTERS; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < MAX_LETTERS; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= width; j++) {
			size_t replaced = diagonal + (hl_lower(a[i]) != hl_lower(b[j - 1]));
			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[width];
}

static bool is_known(char *entry)
{
	char *const alone[] = { entry, NULL };
	const char *variable;

	/* In these two, heapline passes the run and the seccomp filters to descendants. */
	if (hl_starts_with(entry, "HEAPLINE_RUN=") || hl_starts_with(entry, "HEAPLINE_SECCOMP="))
		return true;
	for (int id = 0; id < HL_OPTION_COUNT; id++)
		if (hl_option_lookup(&hl_options[id], alone, &variable))
			return true;
	return false;
}

static size_t distance_to(const char *name, const char *variable)
{
	const size_t prefix = strlen(HL_VARIABLE_PREFIX);
	const char *without_group = strchr(variable + prefix, '_');
	size_t distance = hl_edit_distance(name + prefix, variable + prefix);

	return without_group ? MIN(distance, hl_edit_distance(name + prefix, without_group + 1)) : distance;
}

static const char *nearest_variable(const char *name)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for (const struct hl_option *option = hl_options; option < hl_options + HL_OPTION_COUNT; option++) {
		const char *const spellings[] = { option->short_variable, option->variable,
			                          option->other_variable };
		for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
			size_t distance = spellings[i] ? distance_to(name, spellings[i]) : SIZE_MAX;
			if (distance < least) {
				least = distance;
				nearest = spellings[i];
			}
		}
	}
	return nearest;
}

void hl_find_unknown_variables(char *const *environment, void warn(const char *sentence))
{
	for (char *const *entry = environment; entry && *entry; entry++) {
		if (!hl_starts_with(*entry, HL_VARIABLE_PREFIX) || is_known(*entry))
			continue;
		char name[MAX_LETTERS + 1], sentence[3 * MAX_LETTERS];
		struct hl_strbuf text = HL_TEXT(name);

		hl_strbuf_add_bytes(&text, *entry, strcspn(*entry, "="));
		warn(HL_SNPRINTF(sentence, "%s is no setting, and has no effect; the nearest is %s", name,
		                 nearest_variable(name)));
	}
}
