/* The totals of a view of one moment, or of the stretch between two. */
#include "report/write/text/text.h"

static void write_moment(struct hl_page *page, const char *label, const struct hl_view *view)
{
	const struct hl_found_moment *at = &view->at;
	uint64_t asked_ns = at->asked.time_ns;
	char *text = hl_copy(view->labels.moment);

	if (view->sum_count)
		hl_append(&text, " of each process");
	else if (at->is_end || at->dump || at->asked.kind == HL_AT_PEAK)
		hl_append(&text, ", at %s s", hl_seconds(at->time_ns).text);
	if (!view->sum_count && at->asked.kind == HL_AT_TIME && asked_ns != at->time_ns) {
		if (at->is_end && asked_ns > at->time_ns)
			hl_append(&text, ": nothing was seen as late as %s s", hl_seconds(asked_ns).text);
		else if (asked_ns >= at->since_ns && asked_ns < at->time_ns)
			hl_append(&text, ": little had changed since %s s", hl_seconds(at->since_ns).text);
		else
			hl_append(&text, ": the nearest to %s s that was kept", hl_seconds(asked_ns).text);
	}
	hl_page_label(page, label);
	hl_page_wrap(page, HL_PLAIN, "%s", text);
	free(text);
}

void hl_text_write_moments(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_view *old = view->old;

	if (old && hl_view_is_moment(old))
		write_moment(page, view->comparison == HL_COMPARES_MOMENTS ? "From" : "Old moment", old);
	if (hl_view_is_moment(view))
		write_moment(page,
		             view->comparison == HL_COMPARES_MOMENTS ? "To"
		             : old                                   ? "New moment"
		                                                     : "Moment",
		             view);
}
