#include "control/children/environment.h"

#include "base/memory.h"
#include "base/program.h"
#include "common/options/options.h"

#include <string.h>
#include <unistd.h>

static char *filters_entry;

static bool have_same_name(const char *entry, const char *other)
{
	return strncmp(entry, other, strcspn(entry, "=") + 1) == 0;
}

void hl_environment_put(char *entry)
{
	size_t count = 0;

	for (; environ && environ[count]; count++) {
		if (have_same_name(entry, environ[count])) {
			environ[count] = entry;
			return;
		}
	}
	if (!count)
		return;
	/* Some programs find the auxiliary vector by walking past the end of main's environment. */
	const ElfW(auxv_t) *vector =
		environ == hl_program.first_environment ? (const void *)(environ + count + 1) : NULL;
	size_t vector_count = 0;
	while (vector && vector[vector_count++].a_type != AT_NULL)
		continue;
	char **longer = hl_memory_map((count + 2) * sizeof *longer + vector_count * sizeof *vector);
	if (!longer)
		return;
	memcpy(longer, environ, count * sizeof *longer);
	longer[count] = entry;
	if (vector)
		memcpy(longer + count + 2, vector, vector_count * sizeof *vector);
	environ = longer;
}

void hl_environment_put_filters(char *entry)
{
	HL_PUBLISH(filters_entry, entry);
	hl_environment_restore_filters();
}

void hl_environment_restore_filters(void)
{
	if (HL_ACQUIRE(filters_entry) && hl_environment_get(environ, "LD_PRELOAD"))
		hl_environment_put(filters_entry);
}

size_t hl_environment_copy_size(char *const *environment)
{
	size_t count = 0;

	if (!HL_ACQUIRE(filters_entry) || !hl_environment_get(environment, "LD_PRELOAD"))
		return 1;
	while (environment[count])
		count++;
	return count + 2;
}

char *const *hl_environment_with_filters(char *const *environment, char **copy, size_t size)
{
	size_t count = 0;

	if (size == 1)
		return environment;
	for (size_t i = 0; i < size - 2; i++)
		if (!have_same_name(filters_entry, environment[i]))
			copy[count++] = environment[i];
	copy[count++] = filters_entry;
	copy[count] = NULL;
	return copy;
}
