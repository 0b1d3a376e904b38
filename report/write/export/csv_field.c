#include "report/write/export/csv_field.h"

#include "report/util/escape.h"
#include "report/util/memory.h"

#include <stdbool.h>
#include <string.h>

char *hl_csv_field(const char *value)
{
	char *text = hl_escape_unprintable(value ? value : "", SIZE_MAX);
	char *field = hl_alloc(2 * strlen(text) + sizeof "\"'\"", 1), *end = field;
	bool quoted = strpbrk(text, ",\";");

	if (quoted)
		*end++ = '"';
	if (*text && strchr("=+-@", *text)) /* a spreadsheet would run it as a formula */
		*end++ = '\'';
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			*end++ = '"';
		*end++ = *at;
	}
	if (quoted)
		*end = '"';
	free(text);
	return field;
}
