#include "report/util/escape.h"

#include "report/util/memory.h"

#include <stdbool.h>
#include <string.h>

/* The length of the UTF-8 character at `bytes`, or 0 if there is none. mbrtowc would depend on the locale. */
static size_t decode(const unsigned char *bytes, uint32_t *character)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

	*character = *bytes;
	if (*bytes < 0x80)
		return 1;
	if (*bytes < 0xc0 || *bytes > 0xf4)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
	return *character < lowest[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

/* Control characters, line separators and marks of direction. XML also forbids U+FFFE and U+FFFF. */
static bool is_unprintable(uint32_t character)
{
	return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069) ||
	       character == 0xfffe || character == 0xffff;
}

static char *escape(const char *string, bool keep_controls, size_t limit)
{
	char *escaped = hl_alloc(strlen(string) + 1, sizeof "\\xNN" - 1), *end = escaped;
	const unsigned char *at = (const unsigned char *)string;

	for (size_t shown = 0; *at; shown++) {
		uint32_t character;
		size_t length = decode(at, &character);
		if (shown >= limit) {
			memcpy(end, "...", sizeof "...");
			break;
		}
		if (length && (keep_controls || !is_unprintable(character))) {
			end = mempcpy(end, at, length);
			at += length;
		} else {
			end += snprintf(end, sizeof "\\xNN", "\\x%02x", *at++);
		}
	}
	return escaped;
}

char *hl_escape_invalid(const char *string)
{
	return escape(string, true, SIZE_MAX);
}

char *hl_escape_unprintable(const char *string, size_t limit)
{
	return escape(string, false, limit);
}

char *hl_escape_csv_field(const char *value)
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

void hl_print_line(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *line = hl_vformat(format, arguments);
	va_end(arguments);
	char *escaped = hl_escape_unprintable(line, SIZE_MAX);
	fprintf(out, "%s\n", escaped);
	free(escaped);
	free(line);
}
