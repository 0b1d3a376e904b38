/* The labels and colours of a graph, in the DOT language. */
#include "report/write/graph/graphviz.h"

#include "report/util/escape.h"

#include <string.h>
#include <sys/param.h>

/* dot refuses a line of over 16 KiB in a string. */
enum { SOURCE_LINE_LETTERS = 2000 };

static void put_quoted(FILE *out, const char *raw, const char *backslash)
{
	char *text = hl_escape_unprintable(raw, SIZE_MAX);
	size_t letters = 0;

	for (const char *at = text; *at; at++) {
		if ((*at & 0xc0) != 0x80 && ++letters % SOURCE_LINE_LETTERS == 0)
			fputs("\\\n", out);
		if (*at == '\\')
			fputs(backslash, out);
		else if (*at == '"')
			fputs("\\\"", out);
		else if (*at == '&') /* dot knows HTML's entities in every label */
			fputs("&amp;", out);
		else
			fputc(*at, out);
	}
	free(text);
}

void hl_dot_put(FILE *out, const char *text)
{
	put_quoted(out, text, "\\\\");
}

/* dot resolves the escapes of a tooltip twice. */
void hl_dot_put_tooltip(FILE *out, const char *text)
{
	put_quoted(out, text, "\\\\\\\\");
}

static void put_wrapped(FILE *out, const char *raw)
{
	enum { LINE_LETTERS = 100, MOST_LETTERS = 4 * LINE_LETTERS };
	char *text = hl_escape_unprintable(raw, MOST_LETTERS);

	for (char *line = text, *end; line; line = end) {
		end = strlen(line) > LINE_LETTERS ? memrchr(line, ' ', LINE_LETTERS) : NULL;
		if (end)
			*end++ = '\0';
		hl_dot_put(out, line);
		fputs("\\l", out);
	}
	free(text);
}

void hl_dot_end(FILE *out, struct hl_string_list *lines)
{
	fputs("label=\"", out);
	for (size_t i = 0; i < lines->count; i++)
		put_wrapped(out, lines->items[i]);
	fputs(" \";\n}\n", out);
	hl_string_list_free(lines);
}

double hl_dot_share(int64_t whole, int64_t cost)
{
	return whole ? MIN((double)llabs(cost) / (double)whole, 1) : 0;
}

/* Red, or blue below 0, as hue, saturation and value. The curve starts steep, to tell small shares apart. */
static void put_colour(FILE *out, int64_t whole, int64_t cost, bool is_fill)
{
	double share = hl_dot_share(whole, cost), strength = share < 0.5 ? share * (3 - 2 * share) : 1;

	fprintf(out, ", %s=\"%.3f %.3f %.3f\"", is_fill ? "fillcolor" : "color", cost < 0 ? 0.59 : 0.03,
	        is_fill ? 0.03 + 0.5 * strength : 0.15 + 0.75 * strength,
	        is_fill ? 1 : 0.55 + 0.2 * strength);
}

void hl_dot_end_edge(FILE *out, int64_t whole, int64_t cost)
{
	put_colour(out, whole, cost, false);
	fputs("];\n", out);
}

void hl_dot_end_node(FILE *out, int64_t whole, int64_t self, int64_t total)
{
	put_colour(out, whole, self, true);
	hl_dot_end_edge(out, whole, total);
}
