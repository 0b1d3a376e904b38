/* The order of a process's parts, and how many lines each gets. */
#include "report/write/text/text.h"

#include "report/analyse/view/caveats.h"

#include <string.h>
#include <sys/param.h>

enum {
	EARLY_NOTES = 4, /* further ones go to the end, so that the peak stays on the first screen */
	LATE_NOTES = 4,
	MOST_ADVICE = 2,
	TOP_HOLDERS_LINES = 8,
	LATEST_TIMELINE = 44,
	SHORT_SECTION_LINES = 5,
	SHORT_LEAKS_LINES = 10,
	SPACE_LINES = 7,
	RESIDENCY_LINES = 9,
};

static void write_notes(struct hl_page *page, const struct hl_string_list *notes, size_t start, size_t end)
{
	for (size_t i = start; i < MIN(end, notes->count); i++) {
		if (i == start)
			hl_page_end(page);
		hl_page_wrap(page, HL_WARNING, "%s", notes->items[i]);
	}
}

static void write_late_notes(struct hl_page *page, const struct hl_string_list *notes)
{
	const size_t end = EARLY_NOTES + LATE_NOTES;

	write_notes(page, notes, EARLY_NOTES, end);
	if (notes->count > end)
		hl_page_wrap(page, HL_WARNING, "And %s more: --json has them all.",
		             hl_count((int64_t)(notes->count - end)).text);
}

static void write_advice(struct hl_page *page, const struct hl_profile_data *data)
{
	int written = 0;

	for (size_t n = 0; n < page->nameless.count; n++) {
		for (size_t i = 0; i < data->advice.count && written < MOST_ADVICE; i++) {
			if (strcmp(data->advice.items[i].module, page->nameless.items[n]) != 0)
				continue;
			if (!written++)
				hl_page_end(page);
			hl_page_wrap(page, HL_PLAIN, "%s", data->advice.items[i].text);
		}
	}
}

/* The lines that are left before section `next`, if it and all that follows are as short as they should be.
 */
static int spare_lines(const struct hl_page *page, const struct hl_view *view, int next, size_t notes)
{
	size_t needed = page->lines;

	for (int later = next; later < HL_SECTION_COUNT; later++)
		if (hl_text_has_section(page, view, later))
			needed += later == HL_SECTION_LEAKS ? SHORT_LEAKS_LINES : SHORT_SECTION_LINES;
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
		if (hl_text_has_space(page, view, space))
			needed += SPACE_LINES;
	if (hl_text_has_residency(page, view))
		needed += RESIDENCY_LINES;
	if (notes > EARLY_NOTES)
		needed += 1 + MIN(notes - EARLY_NOTES, (size_t)LATE_NOTES + 1);
	if (view->data->advice.count)
		needed += 1 + MIN(view->data->advice.count, (size_t)MOST_ADVICE);
	return HL_TEXT_LINES - (int)MIN(needed, (size_t)HL_TEXT_LINES);
}

static void write_sections(struct hl_page *page, const struct hl_view *view, size_t notes)
{
	struct hl_blame *blame = hl_blame_new(page->stacks, hl_view_heap(view));
	bool timeline_waits = view->data->timeline.count &&
	                      page->lines + HL_TEXT_TIMELINE_LINES + TOP_HOLDERS_LINES > HL_TEXT_FIRST_SCREEN;

	if (!timeline_waits)
		hl_text_write_timeline(page, view);
	for (int section = 0; section < HL_SECTION_COUNT; section++) {
		int spare = spare_lines(page, view, section + 1, notes) -
		            (timeline_waits ? HL_TEXT_TIMELINE_LINES : 0);
		if (hl_text_has_section(page, view, section))
			hl_text_write_section(page, view, blame, section, spare);
		/* After a long job summary there is no room, unless the user has chosen the length. */
		if (timeline_waits && (page->options->text.rows >= 0 || page->lines <= LATEST_TIMELINE))
			hl_text_write_timeline(page, view);
		timeline_waits = false;
	}
	hl_blame_free(blame);
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
		if (hl_text_has_space(page, view, space))
			hl_text_write_space(page, view, space);
	if (hl_text_has_residency(page, view))
		hl_text_write_residency(page, view);
	if (page->options->text.print_suppressions)
		hl_text_write_suppressions(page, view);
	write_advice(page, view->data);
	if (notes <= EARLY_NOTES)
		hl_text_write_realloc_hint(page, view);
}

static void write_growth(struct hl_page *page, const struct hl_view *view)
{
	hl_text_write_timeline(page, view);
	hl_text_write_growth(page, view);
	write_advice(page, view->data);
}

static void write_tables(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_text_options *options = &page->options->text;

	if (options->dumps)
		hl_text_write_dumps(page, view);
	if (options->threads) {
		hl_text_write_threads(page, view);
		hl_text_write_stack_usage(page, view);
	}
	if (options->tags)
		hl_text_write_tags(page, view);
	if (options->sizes)
		hl_text_write_sizes(page, view);
	if (options->globals)
		hl_text_write_globals(page, &view->globals);
	write_advice(page, view->data);
}

static void write_peak_alone(struct hl_page *page, const struct hl_view *view)
{
	if (!hl_text_has_section(page, view, HL_SECTION_PEAK))
		return;
	struct hl_blame *blame = hl_blame_new(page->stacks, hl_view_heap(view));
	hl_text_write_section(page, view, blame, HL_SECTION_PEAK, 0);
	hl_blame_free(blame);
}

void hl_text_write_process(struct hl_page *page, const struct hl_view *view, bool brief)
{
	struct hl_string_list notes = { 0 };

	hl_caveats_of(view, &notes);
	if (!view->data)
		hl_caveats_of_no_stacks(view, &notes);
	if (!view->data && hl_filter_is_set(&page->options->filter))
		hl_string_list_add(&notes, "Without call stacks, the filter cannot be applied.");
	hl_text_write_totals(page, view);
	write_notes(page, &notes, 0, view->data ? EARLY_NOTES : notes.count);
	if (view->data) {
		if (page->options->growth)
			write_growth(page, view);
		else if (hl_options_want_tables(page->options))
			write_tables(page, view);
		else if (view->data->threading && hl_threading_counts_frees(view->data->threading))
			hl_text_write_trees(page, view);
		else if (brief)
			write_peak_alone(page, view);
		else
			write_sections(page, view, notes.count);
		write_late_notes(page, &notes);
	}
	hl_string_list_free(&notes);
}
