#include "report/symbols/patterns.h"

#include <fnmatch.h>
#include <string.h>

static bool is_plain(char character)
{
	return character && character != '*' && character != '?' && character != '[';
}

static bool starts_alike(const char *pattern, const char *name)
{
	for (; is_plain(*pattern); pattern++, name++)
		if (*pattern != *name)
			return false;
	return true;
}

/* A quick test of the first plain characters. If it fails, fnmatch would fail too. */
static bool may_match(const char *pattern, const char *name)
{
	char start[16];
	size_t length = 0;

	if (*pattern != '*')
		return starts_alike(pattern, name);
	for (; length < sizeof start - 1 && is_plain(pattern[length + 1]); length++)
		start[length] = pattern[length + 1];
	start[length] = '\0';
	return strstr(name, start);
}

bool hl_matches_any(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (may_match(*patterns, name) && fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}
