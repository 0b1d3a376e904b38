#include "report/write/xml.h"

#include "report/util/escape.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <string.h>

char *hl_xml_printable(const char *raw)
{
	char *text = hl_escape_unprintable(raw, SIZE_MAX);
	char *escaped = hl_alloc(strlen(text) + 1, strlen("\\xNN")), *end = escaped;

	for (const char *at = text; *at;) {
		if (hl_starts_with(at, "\xef\xbf\xbe") || hl_starts_with(at, "\xef\xbf\xbf")) {
			end = stpcpy(end, at[2] == '\xbe' ? "\\xef\\xbf\\xbe" : "\\xef\\xbf\\xbf");
			at += 3;
		} else {
			*end++ = *at++;
		}
	}
	free(text);
	return escaped;
}
