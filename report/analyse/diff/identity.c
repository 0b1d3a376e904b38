#include "report/analyse/diff/identity.h"

#include "common/sys/strbuf.h"
#include "report/symbols/demangle.h"
#include "report/util/memory.h"

#include <string.h>

#define INITIALISERS "_GLOBAL__sub_I_"
#define DIGITS "0123456789"

/* How compilers spell what has no name. A number may follow, and is dropped. No replacement is longer than
 * what it replaces. */
static const struct {
	const char *text, *replacement;
} spellings[] = {
	{ "{lambda_", "{}" },      { "{lambda", "{}" },          { "'lambda", "{}" },    { "$_", "{}" },
	{ "{unnamed type", "{}" }, { "{unnamed", "{}" },         { "{{closure}", "{}" }, { "{closure", "{}" },
	{ "._omp_fn.", ".omp" },   { ".omp_outlined.", ".omp" }, { "<>", "" },
};

static char *plain_name(const char *function)
{
	const char *clone = strstr(function, " [clone ");
	char *whole =
		hl_format("%.*s", (int)(clone ? (size_t)(clone - function) : strlen(function)), function);
	char *base = hl_symbol_base(whole), *name = hl_short_name(base);

	free(base);
	free(whole);
	return name;
}

char *hl_function_identity(const char *function)
{
	char *name = plain_name(function), *end = name;

	/* A file's static initialisers are named after whichever global comes first. */
	if (hl_starts_with(name, INITIALISERS))
		name[strlen(INITIALISERS)] = '\0';
	for (const char *at = name; *at;) {
		size_t i = 0;
		while (i < HL_COUNT_OF(spellings) && !hl_starts_with(at, spellings[i].text))
			i++;
		if (i < HL_COUNT_OF(spellings)) {
			at += strlen(spellings[i].text);
			at += strspn(at, DIGITS "#'}");
			end = mempcpy(end, spellings[i].replacement, strlen(spellings[i].replacement));
		} else if (hl_starts_with(at, "[abi:")) {
			at += strcspn(at, "]");
			at += *at == ']';
		} else {
			*end++ = *at++;
		}
	}
	*end = '\0';
	return name;
}
