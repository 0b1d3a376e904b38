#include "report/write/text/run.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_BLOCKERS = 5 };

/* Formats `value`, in exact bytes if the rounded `shown` would look equal to the limit but is not. */
static struct hl_figure amount(const struct hl_budget_result *result, int64_t shown, int64_t value)
{
	enum hl_metric metric = result->budget->metric;
	struct hl_figure limit = hl_metric_figure(metric, result->limit);

	if (shown != result->limit && strcmp(hl_metric_figure(metric, shown).text, limit.text) == 0)
		return hl_phrase("%s bytes", hl_count(value).text);
	return hl_metric_figure(metric, value);
}

static void draft_figures(struct hl_printer *out, const struct hl_budget_result *result)
{
	const struct hl_measurement *measured = &result->measured;
	enum hl_metric metric = result->budget->metric;
	bool is_bound = !measured->is_estimate && measured->bounds.low != measured->bounds.high;
	int64_t shown = is_bound && !result->over ? measured->bounds.high : measured->figure;
	const char *bound = result->over ? "at least " : "at most ";

	hl_print_draft(out, "%s%s %s, %s the limit of %s", is_bound ? bound : "",
	               amount(result, shown, shown).text, hl_metrics[metric].words,
	               result->over ? "over" : "within", amount(result, shown, result->limit).text);
	if (result->budget->form != HL_BUDGET_ABSOLUTE)
		hl_print_draft(out, " (old: %s)",
		               result->is_new ? "no such process"
		                              : hl_metric_figure(metric, result->old).text);
	if (measured->suppressed)
		hl_print_draft(out, ", with %s more suppressed", hl_size(measured->suppressed).text);
	hl_print_draft(out, "%s", result->is_estimate ? " (estimated from samples)" : "");
}

static void write_scope(struct hl_printer *out, const struct hl_budget_result *result)
{
	const struct hl_filter *filter = &out->options->filter;

	if (result->checked > 1 && result->over)
		hl_print_indented(
			out, HL_PLAIN, "Over it: %s of %s processes. These figures are of the worst, %s.",
			hl_count(result->over).text, hl_count(result->checked).text, result->process);
	else if (result->checked > 1)
		hl_print_indented(out, HL_PLAIN, "Of %s processes, %s comes nearest.",
		                  hl_count(result->checked).text, result->process);
	if (hl_filter_is_set(filter) && !hl_metrics[result->budget->metric].ignores_filter) {
		char *description = hl_filter_describe(filter);
		hl_print_indented(out, HL_PLAIN, "Only %s count%s.", description,
		                  result->has_sites ? "" : ", and there is none");
		free(description);
	}
}

static void write_sites(struct hl_printer *out, const struct hl_budget_result *result)
{
	bool compares = out->options->baselines.count, is_leak = result->budget->metric == HL_METRIC_LEAKED;

	if (result->unseen_rss) {
		hl_print_indented(out, HL_PLAIN,
		                  "%s of that is memory that heapline did not see, which is more than "
		                  "the heap.",
		                  hl_size(result->unseen_rss).text);
	} else if (!result->has_stacks) {
		hl_print_indented(out, HL_PLAIN, "Without %s, no site can be named%s.",
		                  compares ? "a profile of both runs" : "a profile",
		                  is_leak ? " and nothing is suppressed" : "");
	} else if (result->sites.count || result->sites.others.count) {
		hl_print_indented(
			out, HL_PLAIN, "%s%s%s:", compares ? "The sites that grew" : "The largest sites",
			result->ranked == HL_RANKED_RESIDENT                  ? ""
			: result->budget->metric == HL_METRIC_RSS             ? " of the heap"
			: result->sites.query.cost == HL_COST_ALLOCATED_BYTES ? ", by all that they allocated"
									      : "",
			hl_words_estimated(result->is_sampled));
		hl_text_write_rows(
			out, &result->sites,
			&(struct hl_columns){ .is_signed = compares,
		                              .tells_estimates = result->ranked == HL_RANKED_RESIDENT });
	} else if (compares) {
		hl_print_indented(out, HL_PLAIN, "No site grew.");
	}
}

static void write_pages(struct hl_printer *out, const struct hl_budget_result *result)
{
	bool compares = out->options->baselines.count;

	hl_print_indented(out, HL_PLAIN, "Estimated pages of %s%s%s:", result->process,
	                  hl_filter_is_set(&out->options->filter) ? " that match the filter" : "",
	                  compares ? ", where they grew" : "");
	hl_text_write_rows(out, &result->sites, &(struct hl_columns){ .is_signed = compares });
}

static void write_result(struct hl_printer *out, const struct hl_budget_result *result)
{
	static const char *const words[] = {
		[HL_BUDGET_KEPT] = "kept",
		[HL_BUDGET_BROKEN] = "broken",
		[HL_BUDGET_UNKNOWN] = "cannot pass",
	};
	const struct hl_string_list *blockers = &result->blockers;

	hl_print_draft(out, "Budget --%s %s %s: ", result->budget->option, result->budget->text,
	               words[result->status]);
	if (result->status == HL_BUDGET_UNKNOWN || !result->process)
		hl_print_draft(out, "heapline cannot show that it holds");
	else
		draft_figures(out, result);
	hl_print_wrap_draft(out, NULL, result->status == HL_BUDGET_KEPT ? HL_GOOD : HL_BAD);
	for (size_t i = 0; i < MIN(blockers->count, (size_t)MOST_BLOCKERS); i++)
		hl_print_indented(out, HL_WARNING, "%s", blockers->items[i]);
	if (blockers->count > MOST_BLOCKERS)
		hl_print_indented(out, HL_WARNING, "and %s more: --json has them all",
		                  hl_count((int64_t)blockers->count - MOST_BLOCKERS).text);
	if (result->status != HL_BUDGET_UNKNOWN)
		write_scope(out, result);
	if (result->status == HL_BUDGET_BROKEN)
		write_sites(out, result);
	else if (result->ranked == HL_RANKED_PAGES && result->sites.count)
		write_pages(out, result);
}

static bool has_failed(const struct hl_process *process)
{
	return process->first && process->exit.status;
}

void hl_text_write_budgets(struct hl_printer *out, const struct hl_report *report)
{
	const struct hl_process *failed = hl_run_find(&report->run, has_failed);

	for (size_t i = 0; i < report->budget_results.count; i++)
		write_result(out, &report->budget_results.items[i]);
	if (failed && report->budget_results.count)
		hl_print_indented(
			out, HL_WARNING,
			"The program exited with status %d, so it may not have done all of its work.",
			failed->exit.status);
}
