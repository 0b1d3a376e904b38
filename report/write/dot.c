#include "report/write/dot.h"

#include "report/util/escape.h"

#include <string.h>

void hl_dot_put(FILE *out, const char *text)
{
	char *printable = hl_escape_unprintable(text, SIZE_MAX);

	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		if (*at == '&') /* dot knows HTML's entities in every label */
			fputs("&amp;", out);
		else
			fputc(*at, out);
	}
	free(printable);
}

static void put_note(FILE *out, const char *raw)
{
	enum { LINE_LETTERS = 100, NOTE_LETTERS = 4 * LINE_LETTERS };
	char *text = hl_escape_unprintable(raw, NOTE_LETTERS);

	for (char *line = text, *end; line; line = end) {
		end = strlen(line) > LINE_LETTERS ? memrchr(line, ' ', LINE_LETTERS) : NULL;
		if (end)
			*end++ = '\0';
		hl_dot_put(out, line);
		fputs("\\l", out);
	}
	free(text);
}

void hl_dot_put_title(FILE *out, const struct hl_notes *notes)
{
	fputs("label=\"", out);
	for (size_t i = 0; i < notes->count; i++)
		put_note(out, notes->items[i]);
	fputs(" \";\n", out);
}

/* As hue, saturation and value. Small shares get more than their part, to be told apart. */
void hl_dot_put_colour(FILE *out, const char *key, double share, bool is_blue, bool is_fill)
{
	double strength = share < 0.5 ? share * (3 - 2 * share) : 1;

	fprintf(out, ", %s=\"%.3f %.3f %.3f\"", key, is_blue ? 0.59 : 0.03,
	        is_fill ? 0.03 + 0.5 * strength : 0.15 + 0.75 * strength,
	        is_fill ? 1 : 0.55 + 0.2 * strength);
}
