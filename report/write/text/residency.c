/* Where the RSS went: at its highest, and at the end. */
#include "report/write/text/text.h"

#include "report/write/residency_rows.h"

#include <string.h>
#include <sys/param.h>

enum { LABEL_WIDTH = 28, FIGURE_WIDTH = 12 };

/* In a narrow terminal, a long label has a line to itself. */
static void put_label(struct hl_page *page, enum hl_style style, int indent, const char *label,
                      size_t figures)
{
	size_t beside = figures * (FIGURE_WIDTH + 1);
	size_t width = MIN((size_t)LABEL_WIDTH + 2, page->terminal.width - MIN(page->terminal.width, beside));

	hl_page_put(page, style, "%*s%s", indent, "", label);
	if (page->column > width)
		hl_page_end(page);
	hl_page_put(page, HL_PLAIN, "%*s", (int)(width - page->column), "");
}

static void put_time(struct hl_page *page, const struct hl_view *view, const struct hl_residency *sample)
{
	char *text = hl_residency_when(view, sample);

	hl_page_put(page, HL_PLAIN, " %*s", FIGURE_WIDTH, text);
	free(text);
}

/* Takes the remark over. */
static void finish_row(struct hl_page *page, char *remark)
{
	if (*remark && hl_terminal_columns(remark) + 2 > hl_page_room(page)) {
		hl_page_end(page);
		hl_page_put(page, HL_PLAIN, "  ");
	}
	if (*remark)
		hl_page_wrap(page, HL_FAINT, "  %s", remark);
	else
		hl_page_end(page);
	free(remark);
}

/* A remark stands after the last column, so one that does not hold for both says which it is about. */
static char *remark_on(const struct hl_view *view, const struct hl_residency *first,
                       const struct hl_residency *latest, enum hl_residency_row row)
{
	char *remarks[] = { hl_residency_remark(view, first, row), hl_residency_remark(view, latest, row) };
	bool are_alike = strcmp(remarks[0], remarks[1]) == 0;
	char *text = hl_copy(are_alike ? remarks[0] : "");

	for (int i = 0; i < 2; i++) {
		char *when = hl_residency_when(view, i ? latest : first);
		if (!are_alike && *remarks[i])
			hl_append(&text, "%s%s: %s", *text ? "; " : "", when, remarks[i]);
		free(when);
		free(remarks[i]);
	}
	return text;
}

bool hl_text_has_residency(const struct hl_page *page, const struct hl_view *view)
{
	return view->data->residency[HL_RESIDENCY_LATEST].time_ns && !hl_view_is_filtered(view) &&
	       page->options->text.sections[HL_SECTION_PEAK];
}

void hl_text_write_residency(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_residency *latest = &view->data->residency[HL_RESIDENCY_LATEST];
	const struct hl_residency *first = hl_residency_first_shown(view->data);
	size_t figures = (size_t)(latest - first) + 1;

	hl_page_end(page);
	put_label(page, HL_STRONG, 0, "Where the RSS went", figures);
	for (const struct hl_residency *sample = first; sample <= latest; sample++)
		put_time(page, view, sample);
	hl_page_end(page);
	for (int row = 0; row < HL_RESIDENCY_ROWS; row++) {
		put_label(page, HL_PLAIN, 2, hl_residency_label(row), figures);
		for (const struct hl_residency *sample = first; sample <= latest; sample++)
			hl_page_put(page, row == HL_ROW_ALL ? HL_PLAIN : HL_ACCENT, " %*s", FIGURE_WIDTH,
			            hl_size(hl_residency_bytes(sample, row)).text);
		finish_row(page, remark_on(view, first, latest, row));
	}
}
