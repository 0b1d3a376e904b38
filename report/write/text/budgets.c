#include "report/write/text/text.h"

#include "report/analyse/view/report.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_BLOCKERS = 5 };

/* Exact where the rounded figure would look like the limit. */
static char *amount(const struct hl_budget_result *result, int64_t figure, int64_t value)
{
	enum hl_metric metric = result->budget->metric;
	bool look_alike =
		figure != result->limit && strcmp(hl_metric_figure(metric, figure).text,
	                                          hl_metric_figure(metric, result->limit).text) == 0;

	return look_alike ? hl_format("%s bytes", hl_count(value).text)
	                  : hl_copy(hl_metric_figure(metric, value).text);
}

static char *describe_figures(const struct hl_budget_result *result)
{
	const struct hl_measurement *measured = &result->measured;
	enum hl_metric metric = result->budget->metric;
	bool is_bound = !measured->is_estimate && measured->bounds.low != measured->bounds.high;
	int64_t shown = is_bound && !result->over ? measured->bounds.high : measured->figure;
	char *figure = amount(result, shown, shown), *limit = amount(result, shown, result->limit);
	char *text = hl_format("%s%s %s, %s the limit of %s",
	                       !is_bound      ? ""
	                       : result->over ? "at least "
	                                      : "at most ",
	                       figure, hl_metrics[metric].words, result->over ? "over" : "within", limit);

	if (result->budget->form != HL_BUDGET_ABSOLUTE)
		hl_append(&text, " (old: %s)",
		          result->is_new ? "no such process" : hl_metric_figure(metric, result->old).text);
	if (measured->suppressed)
		hl_append(&text, ", with %s more suppressed", hl_size(measured->suppressed).text);
	hl_append(&text, "%s", result->is_estimate ? " (estimated from samples)" : "");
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

static void write_scope(struct hl_page *page, const struct hl_budget_result *result)
{
	const struct hl_filter *filter = &page->options->filter;

	if (result->checked > 1 && result->over)
		write_remark(page, HL_PLAIN,
		             hl_format("Over it: %s of %s processes. These figures are of the worst, %s.",
		                       hl_count(result->over).text, hl_count(result->checked).text,
		                       result->process));
	else if (result->checked > 1)
		write_remark(page, HL_PLAIN,
		             hl_format("Of %s processes, %s comes nearest.", hl_count(result->checked).text,
		                       result->process));
	if (hl_filter_is_set(filter) && result->budget->metric != HL_METRIC_RSS) {
		char *description = hl_filter_describe(filter);
		write_remark(page, HL_PLAIN,
		             hl_format("Only %s count%s.", description,
		                       result->has_sites ? "" : ", and there is none"));
		free(description);
	}
}

static void write_sites(struct hl_page *page, const struct hl_budget_result *result)
{
	bool compares = hl_report_compares(page->report),
	     is_leak = result->budget->metric == HL_METRIC_LEAKED;

	if (result->unseen_rss) {
		write_remark(page, HL_PLAIN,
		             hl_format("%s of that is memory that heapline did not see, which is more than "
		                       "the heap.",
		                       hl_size(result->unseen_rss).text));
	} else if (!result->has_stacks) {
		write_remark(page, HL_PLAIN,
		             hl_format("Without %s, no site can be named%s.",
		                       compares ? "a profile of both runs" : "a profile",
		                       is_leak ? " and nothing is suppressed" : ""));
	} else if (result->sites.count || result->sites.others.count) {
		write_remark(page, HL_PLAIN,
		             hl_format("%s%s%s:", compares ? "The sites that grew" : "The largest sites",
		                       result->budget->metric == HL_METRIC_RSS ? " of the heap"
		                       : result->sites.query.cost == HL_COST_ALLOCATED_BYTES
		                               ? ", by all that they allocated"
		                               : "",
		                       hl_words_estimated(result->is_sampled)));
		hl_text_write_rows(page, &result->sites, &(struct hl_columns){ .is_signed = compares });
	} else if (compares) {
		write_remark(page, HL_PLAIN, hl_copy("No site grew."));
	}
}

static void write_result(struct hl_page *page, const struct hl_budget_result *result)
{
	static const char *const words[] = {
		[HL_BUDGET_KEPT] = "kept",
		[HL_BUDGET_BROKEN] = "broken",
		[HL_BUDGET_UNKNOWN] = "cannot pass",
	};
	const struct hl_string_list *blockers = &result->blockers;
	char *text = result->status == HL_BUDGET_UNKNOWN || !result->process
	                     ? hl_copy("heapline cannot show that it holds")
	                     : describe_figures(result);

	hl_page_wrap(page, result->status == HL_BUDGET_KEPT ? HL_GOOD : HL_BAD, "Budget --%s %s %s: %s",
	             result->budget->option, result->budget->text, words[result->status], text);
	free(text);
	for (size_t i = 0; i < MIN(blockers->count, (size_t)MOST_BLOCKERS); i++)
		write_remark(page, HL_WARNING, hl_copy(blockers->items[i]));
	if (blockers->count > MOST_BLOCKERS)
		write_remark(page, HL_WARNING,
		             hl_format("and %s more: --json has them all",
		                       hl_count((int64_t)blockers->count - MOST_BLOCKERS).text));
	if (result->status != HL_BUDGET_UNKNOWN)
		write_scope(page, result);
	if (result->status == HL_BUDGET_BROKEN)
		write_sites(page, result);
}

static bool has_failed(const struct hl_process *process)
{
	return process->first && process->exit.status;
}

void hl_text_write_budgets(struct hl_page *page)
{
	for (size_t i = 0; i < page->report->budget_results.count; i++)
		write_result(page, &page->report->budget_results.items[i]);
	const struct hl_process *failed =
		page->report->budget_results.count ? hl_run_find(&page->report->run, has_failed) : NULL;
	if (failed)
		write_remark(
			page, HL_WARNING,
			hl_format(
				"The program exited with status %d, so it may not have done all of its work.",
				failed->exit.status));
}
