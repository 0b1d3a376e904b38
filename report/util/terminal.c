#include "report/util/terminal.h"

#include "common/options/units.h"
#include "report/util/memory.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

enum { NARROWEST = 30, USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

/* 0 unless the user's locale is installed and is UTF-8. */
static locale_t utf8_locale(void)
{
	static locale_t locale;
	static bool asked;

	if (!asked) {
		asked = true;
		locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
		if (locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0) {
			freelocale(locale);
			locale = (locale_t)0;
		}
	}
	return locale;
}

struct hl_terminal hl_terminal_of(FILE *stream)
{
	const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
	bool is_terminal = isatty(fileno(stream)),
	     has_escapes = is_terminal && !(kind && strcmp(kind, "dumb") == 0);
	struct winsize size = { 0 };
	uint64_t width;

	if (is_terminal)
		ioctl(fileno(stream), TIOCGWINSZ, &size);
	if (!columns || !hl_parse_count(columns, &width) || !width)
		width = !is_terminal ? SIZE_MAX : size.ws_col ? size.ws_col : USUAL_WIDTH;
	return (struct hl_terminal){
		.width = MAX(width, (size_t)NARROWEST),
		.height = !has_escapes  ? 0
		          : size.ws_row ? size.ws_row
		                        : USUAL_HEIGHT,
		.colour = has_escapes && !(no_colour && *no_colour),
		.utf8 = utf8_locale(),
	};
}

/* Returns the length in bytes of the character at `text`, and gives its width. */
static size_t measure(const char *text, size_t *columns)
{
	size_t length = 1;
	wchar_t character;

	while ((text[length] & 0xc0) == 0x80)
		length++;
	*columns = 1;
	if (length > 1 && utf8_locale()) {
		locale_t before = uselocale(utf8_locale());
		if (mbrtowc(&character, text, length, &(mbstate_t){ 0 }) == length && wcwidth(character) >= 0)
			*columns = (size_t)wcwidth(character);
		uselocale(before);
	}
	return length;
}

size_t hl_terminal_fit(const char *text, size_t columns)
{
	const char *at = text;

	while (*at) {
		size_t own, length = measure(at, &own);
		if (own > columns)
			break;
		columns -= own;
		at += length;
	}
	return (size_t)(at - text);
}

size_t hl_terminal_columns(const char *text)
{
	size_t columns = 0;

	for (size_t own; *text; columns += own)
		text += measure(text, &own);
	return columns;
}
