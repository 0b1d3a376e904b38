/* Where the RSS went: at its highest, and at the end. */
#include "report/write/text/text.h"

#include "report/write/residency_rows.h"

#include <string.h>
#include <sys/param.h>

enum { LABEL_WIDTH = 28, FIGURE_WIDTH = 12 };

/* In a narrow terminal, a long label has a line to itself. */
static void put_label(struct hl_printer *out, enum hl_style style, int indent, const char *label,
                      size_t figures)
{
	size_t beside = figures * (FIGURE_WIDTH + 1);
	size_t width = MIN((size_t)LABEL_WIDTH + 2, out->terminal.width - MIN(out->terminal.width, beside));

	hl_print_put(out, style, "%*s%s", indent, "", label);
	if (out->column > width)
		hl_print_end(out);
	hl_print_put(out, HL_PLAIN, "%*s", (int)(width - out->column), "");
}

/* Takes the comment over. */
static void finish_row(struct hl_printer *out, char *comment)
{
	if (*comment && hl_terminal_columns(comment) + 2 > hl_printer_room(out)) {
		hl_print_end(out);
		hl_print_put(out, HL_PLAIN, "  ");
	}
	if (*comment)
		hl_print_wrap(out, HL_FAINT, "  %s", comment);
	else
		hl_print_end(out);
	free(comment);
}

/* A comment stands after the last column, so it names its sample unless it holds for both. To be freed. */
static char *comment_on(const struct hl_view *view, const struct hl_residency *first,
                        const struct hl_residency *latest, enum hl_residency_row row)
{
	struct hl_figure comments[] = { hl_residency_comment(view, first, row),
		                        hl_residency_comment(view, latest, row) };
	bool are_alike = strcmp(comments[0].text, comments[1].text) == 0;
	char *text = hl_copy(are_alike ? comments[0].text : "");

	for (int i = 0; i < 2 && !are_alike; i++)
		if (*comments[i].text)
			hl_append(&text, "%s%s: %s", *text ? "; " : "",
			          hl_residency_when(view, i ? latest : first).text, comments[i].text);
	return text;
}

bool hl_text_has_residency(const struct hl_printer *out, const struct hl_view *view)
{
	return view->data->residency[HL_RESIDENCY_LATEST].time_ns && !hl_view_is_filtered(view) &&
	       out->options->text.sections[HL_SECTION_PEAK];
}

void hl_text_write_residency(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_residency *latest = &view->data->residency[HL_RESIDENCY_LATEST];
	const struct hl_residency *first = hl_residency_first_shown(view->data);
	size_t figures = (size_t)(latest - first) + 1;

	hl_print_end(out);
	put_label(out, HL_STRONG, 0, "Where the RSS went", figures);
	for (const struct hl_residency *sample = first; sample <= latest; sample++)
		hl_print_put(out, HL_PLAIN, " %*s", FIGURE_WIDTH, hl_residency_when(view, sample).text);
	hl_print_end(out);
	for (int row = 0; row < HL_RESIDENCY_ROWS; row++) {
		if (!hl_residency_has_row(view->data, row))
			continue;
		put_label(out, HL_PLAIN, 2, hl_residency_labels[row], figures);
		for (const struct hl_residency *sample = first; sample <= latest; sample++)
			hl_print_put(out, row == HL_ROW_ALL ? HL_PLAIN : HL_ACCENT, " %*s", FIGURE_WIDTH,
			             hl_size(hl_residency_bytes(sample, row)).text);
		finish_row(out, comment_on(view, first, latest, row));
	}
}
