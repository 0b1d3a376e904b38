/* The order of a process's parts, and how many lines each gets. */
#include "report/write/text/text.h"

#include "report/analyse/view/caveats.h"

#include <string.h>
#include <sys/param.h>

enum {
	EARLY_CAVEATS = 4, /* further ones go to the end, so that the peak stays on the first screen */
	MOST_CAVEATS = 8,
	MOST_ADVICE = 2,
	TOP_HOLDERS_LINES = 8,
	LATEST_TIMELINE = 44, /* the last line at which a timeline may start */
	SHORT_SECTION_LINES = 5,
	SHORT_LEAKS_LINES = 10,
	SPACE_LINES = 7,
	RESIDENCY_LINES = 9,
};

static void write_caveats(struct hl_printer *out, const struct hl_string_list *caveats, size_t start,
                          size_t end)
{
	for (size_t i = start; i < MIN(end, caveats->count); i++) {
		if (i == start)
			hl_print_end(out);
		hl_print_wrap(out, HL_WARNING, "%s", caveats->items[i]);
	}
}

static void write_advice(struct hl_printer *out, const struct hl_profile_data *data)
{
	int written = 0;

	for (size_t n = 0; n < out->nameless.count; n++) {
		for (size_t i = 0; i < data->advice.count && written < MOST_ADVICE; i++) {
			if (strcmp(data->advice.items[i].module, out->nameless.items[n]) != 0)
				continue;
			if (!written++)
				hl_print_end(out);
			hl_print_wrap(out, HL_PLAIN, "%s", data->advice.items[i].text);
		}
	}
}

/* The lines that may be used before section `next`, if all from there on take their shortest form. */
static int spare_lines(const struct hl_printer *out, const struct hl_view *view, int next, size_t caveats)
{
	size_t needed = out->lines;

	for (int later = next; later < HL_SECTION_COUNT; later++)
		if (hl_text_has_section(out, view, later))
			needed += later == HL_SECTION_LEAKS ? SHORT_LEAKS_LINES : SHORT_SECTION_LINES;
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
		if (hl_text_has_space(out, view, space))
			needed += space == HL_SPACE_POOLS ? 3 * SPACE_LINES : SPACE_LINES;
	if (hl_text_has_residency(out, view))
		needed += RESIDENCY_LINES;
	if (caveats > EARLY_CAVEATS)
		needed += 1 + MIN(caveats, (size_t)MOST_CAVEATS + 1) - EARLY_CAVEATS;
	if (view->data->advice.count)
		needed += 1 + MIN(view->data->advice.count, (size_t)MOST_ADVICE);
	return HL_TEXT_LINES - (int)MIN(needed, (size_t)HL_TEXT_LINES);
}

static void write_sections(struct hl_printer *out, const struct hl_view *view, size_t caveats)
{
	struct hl_blame *blame = hl_blame_new(out->stacks, hl_view_heap(view));
	bool timeline_waits =
		view->data->timeline.count &&
		(view->combined.sites ||
	         out->lines + HL_TEXT_TIMELINE_LINES + TOP_HOLDERS_LINES > HL_TEXT_FIRST_SCREEN);

	if (!timeline_waits)
		hl_text_write_timeline(out, view);
	for (int section = 0; section < HL_SECTION_COUNT; section++) {
		int spare = spare_lines(out, view, section + 1, caveats) -
		            (timeline_waits ? HL_TEXT_TIMELINE_LINES : 0);
		bool is_shown = hl_text_has_section(out, view, section);
		if (is_shown && section == HL_SECTION_PEAK && view->combined.sites) {
			hl_text_write_combined(out, view);
			hl_text_write_heap_peak(out, view);
		} else if (is_shown) {
			hl_text_write_section(out, view, blame, section, spare);
		}
		/* A timeline that would have pushed the peak off the first screen follows the peak. After a
		 * long job summary it is left out, unless -n is given. */
		if (timeline_waits && (out->options->text.rows >= 0 || out->lines <= LATEST_TIMELINE))
			hl_text_write_timeline(out, view);
		timeline_waits = false;
	}
	hl_blame_free(blame);
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
		if (hl_text_has_space(out, view, space))
			hl_text_write_space(out, view, space);
	if (hl_text_has_residency(out, view))
		hl_text_write_residency(out, view);
	if (out->options->text.print_suppressions)
		hl_text_write_suppressions(out, view);
	write_advice(out, view->data);
	if (caveats <= EARLY_CAVEATS)
		hl_text_write_realloc_hint(out, view);
}

static void write_tables(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_text_options *options = &out->options->text;

	if (out->options->growth) {
		hl_text_write_timeline(out, view);
		hl_text_write_growth(out, view);
	}
	if (options->dumps)
		hl_text_write_dumps(out, view);
	if (options->threads) {
		hl_text_write_threads(out, view);
		hl_text_write_stack_usage(out, view);
	}
	if (options->tags)
		hl_text_write_tags(out, view);
	if (options->sizes)
		hl_text_write_sizes(out, view);
	if (options->globals)
		hl_text_write_globals(out, view);
	write_advice(out, view->data);
}

static void write_peak_alone(struct hl_printer *out, const struct hl_view *view)
{
	if (!hl_text_has_section(out, view, HL_SECTION_PEAK))
		return;
	if (view->combined.sites) {
		hl_text_write_combined(out, view);
		return;
	}
	struct hl_blame *blame = hl_blame_new(out->stacks, hl_view_heap(view));
	hl_text_write_section(out, view, blame, HL_SECTION_PEAK, 0);
	hl_blame_free(blame);
}

void hl_text_write_process(struct hl_printer *out, const struct hl_view *view, bool brief)
{
	struct hl_string_list caveats = { 0 };

	hl_caveats_of(view, &caveats);
	if (!view->data)
		hl_caveats_of_no_stacks(view, &caveats);
	if (!view->data && hl_filter_is_set(&out->options->filter))
		hl_string_list_add(&caveats, "Without call stacks, the filter cannot be applied.");
	hl_text_write_totals(out, view);
	write_caveats(out, &caveats, 0, view->data ? EARLY_CAVEATS : caveats.count);
	if (view->data) {
		if (out->options->growth || hl_options_want_tables(out->options))
			write_tables(out, view);
		else if (view->data->threading && hl_threading_counts_frees(view->data->threading))
			hl_text_write_trees(out, view);
		else if (brief)
			write_peak_alone(out, view);
		else
			write_sections(out, view, caveats.count);
		write_caveats(out, &caveats, EARLY_CAVEATS, MOST_CAVEATS);
		if (caveats.count > MOST_CAVEATS)
			hl_print_wrap(out, HL_WARNING, "And %s more: --json has them all.",
			              hl_count((int64_t)caveats.count - MOST_CAVEATS).text);
	}
	hl_string_list_free(&caveats);
}
