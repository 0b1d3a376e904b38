#include "report/symbols/patterns.h"

#include <fnmatch.h>
#include <string.h>

static bool may_match(const char *pattern, const char *name)
{
	if (*pattern == '*')
		return memmem(name, strlen(name), pattern + 1, strcspn(pattern + 1, "*?["));
	while (*pattern && *pattern == *name)
		pattern++, name++;
	return *pattern == *name || *pattern == '*' || *pattern == '?' || *pattern == '[';
}

bool hl_matches_any(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (may_match(*patterns, name) && fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}
