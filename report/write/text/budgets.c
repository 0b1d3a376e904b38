#include "report/write/text/text.h"

#include "report/analyse/view/report.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_DOUBTS = 5 };

/* Exact where the rounded figure would look like the limit. */
static char *amount(const struct hl_verdict *verdict, int64_t figure, int64_t value)
{
	enum hl_gauge gauge = verdict->budget->gauge;
	bool look_alike =
		figure != verdict->limit &&
		strcmp(hl_gauge_figure(gauge, figure).text, hl_gauge_figure(gauge, verdict->limit).text) == 0;

	return look_alike ? hl_format("%s bytes", hl_count(value).text)
	                  : hl_copy(hl_gauge_figure(gauge, value).text);
}

static char *describe_figures(const struct hl_verdict *verdict)
{
	const struct hl_reading *reading = &verdict->reading;
	enum hl_gauge gauge = verdict->budget->gauge;
	bool is_bound = !reading->is_estimate && reading->bounds.low != reading->bounds.high;
	int64_t shown = is_bound && !verdict->over ? reading->bounds.high : reading->figure;
	char *figure = amount(verdict, shown, shown), *limit = amount(verdict, shown, verdict->limit);
	char *text = hl_format("%s%s %s, %s the limit of %s",
	                       !is_bound       ? ""
	                       : verdict->over ? "at least "
	                                       : "at most ",
	                       figure, hl_gauges[gauge].words, verdict->over ? "over" : "within", limit);

	if (verdict->budget->form != HL_BUDGET_ABSOLUTE)
		hl_append(&text, " (old: %s)",
		          verdict->is_new ? "no such process" : hl_gauge_figure(gauge, verdict->old).text);
	if (reading->suppressed)
		hl_append(&text, ", with %s more suppressed", hl_size(reading->suppressed).text);
	hl_append(&text, "%s", verdict->is_estimate ? " (estimated from samples)" : "");
	free(limit);
	free(figure);
	return text;
}

static void write_remark(struct hl_page *page, enum hl_style style, char *text)
{
	hl_page_put(page, HL_PLAIN, "  ");
	hl_page_wrap(page, style, "%s", text);
	free(text);
}

static void write_scope(struct hl_page *page, const struct hl_verdict *verdict)
{
	const struct hl_filter *filter = &page->options->filter;

	if (verdict->judged > 1 && verdict->over)
		write_remark(page, HL_PLAIN,
		             hl_format("Over it: %s of %s processes. These figures are of the worst, %s.",
		                       hl_count(verdict->over).text, hl_count(verdict->judged).text,
		                       verdict->process));
	else if (verdict->judged > 1)
		write_remark(page, HL_PLAIN,
		             hl_format("Of %s processes, %s comes nearest.", hl_count(verdict->judged).text,
		                       verdict->process));
	if (hl_filter_is_set(filter) && verdict->budget->gauge != HL_GAUGE_RSS) {
		char *description = hl_filter_describe(filter);
		write_remark(page, HL_PLAIN,
		             hl_format("Only %s count%s.", description,
		                       verdict->has_sites ? "" : ", and there is none"));
		free(description);
	}
}

static void write_sites(struct hl_page *page, const struct hl_verdict *verdict)
{
	bool compares = hl_report_compares(page->report), is_leak = verdict->budget->gauge == HL_GAUGE_LEAKED;

	if (verdict->unseen_rss) {
		write_remark(page, HL_PLAIN,
		             hl_format("%s of that is memory that heapline did not see, which is more than "
		                       "the heap.",
		                       hl_size(verdict->unseen_rss).text));
	} else if (!verdict->has_stacks) {
		write_remark(page, HL_PLAIN,
		             hl_format("Without %s, no site can be named%s.",
		                       compares ? "a profile of both runs" : "a profile",
		                       is_leak ? " and nothing is suppressed" : ""));
	} else if (verdict->sites.count || verdict->sites.others.count) {
		write_remark(page, HL_PLAIN,
		             hl_format("%s%s%s:", compares ? "The sites that grew" : "The largest sites",
		                       verdict->budget->gauge == HL_GAUGE_RSS ? " of the heap"
		                       : verdict->sites.query.cost == HL_COST_ALLOCATED_BYTES
		                               ? ", by all that they allocated"
		                               : "",
		                       hl_words_estimated(verdict->is_sampled)));
		hl_text_write_rows(page, &verdict->sites, &(struct hl_columns){ .is_signed = compares });
	} else if (compares) {
		write_remark(page, HL_PLAIN, hl_copy("No site grew."));
	}
}

static void write_verdict(struct hl_page *page, const struct hl_verdict *verdict)
{
	static const char *const words[] = {
		[HL_OUTCOME_KEPT] = "kept",
		[HL_OUTCOME_BROKEN] = "broken",
		[HL_OUTCOME_UNKNOWN] = "cannot pass",
	};
	const struct hl_string_list *doubts = &verdict->doubts;
	char *text = verdict->outcome == HL_OUTCOME_UNKNOWN || !verdict->process
	                     ? hl_copy("heapline cannot show that it holds")
	                     : describe_figures(verdict);

	hl_page_wrap(page, verdict->outcome == HL_OUTCOME_KEPT ? HL_GOOD : HL_BAD, "Budget --%s %s %s: %s",
	             verdict->budget->option, verdict->budget->text, words[verdict->outcome], text);
	free(text);
	for (size_t i = 0; i < MIN(doubts->count, (size_t)MOST_DOUBTS); i++)
		write_remark(page, HL_WARNING, hl_copy(doubts->items[i]));
	if (doubts->count > MOST_DOUBTS)
		write_remark(page, HL_WARNING,
		             hl_format("and %s more: --json has them all",
		                       hl_count((int64_t)doubts->count - MOST_DOUBTS).text));
	if (verdict->outcome != HL_OUTCOME_UNKNOWN)
		write_scope(page, verdict);
	if (verdict->outcome == HL_OUTCOME_BROKEN)
		write_sites(page, verdict);
}

static bool has_failed(const struct hl_process *process)
{
	return process->first && process->exit.status;
}

void hl_text_write_verdicts(struct hl_page *page)
{
	for (size_t i = 0; i < page->report->verdicts.count; i++)
		write_verdict(page, &page->report->verdicts.items[i]);
	const struct hl_process *failed =
		page->report->verdicts.count ? hl_run_find(&page->report->run, has_failed) : NULL;
	if (failed)
		write_remark(
			page, HL_WARNING,
			hl_format(
				"The program exited with status %d, so it may not have done all of its work.",
				failed->exit.status));
}
