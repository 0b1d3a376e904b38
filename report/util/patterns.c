#include "report/util/patterns.h"

#include <fnmatch.h>
#include <string.h>

/* A quick test of the pattern's first run of plain characters. If it fails, fnmatch would fail too. */
static bool may_match(const char *pattern, const char *name)
{
	if (*pattern == '*')
		return memmem(name, strlen(name), pattern + 1, strcspn(pattern + 1, "*?["));
	if (*pattern != *name)
		return *pattern == '?' || *pattern == '[';
	return strncmp(pattern, name, strcspn(pattern, "*?[")) == 0;
}

bool hl_matches_any(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (may_match(*patterns, name) && fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}
