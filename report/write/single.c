#include "report/write/single.h"

#include "report/analyse/view/checks.h"

#include <sys/param.h>

enum { LEAST_MAPPED = 1 << 20 };

enum hl_cost hl_single_cost(struct hl_report *report, enum hl_cost usual)
{
	if (report->options.flame_cost != HL_COST_COUNT)
		return report->options.flame_cost;
	return hl_details_know(hl_single_view(report)->details, usual) ? usual : HL_COST_PEAK_BYTES;
}

void hl_single_remark_on_suppressed(struct hl_report *report, const char *kind)
{
	const struct hl_process *view = hl_single_view(report);
	int64_t hidden = hl_details_suppressed(view->details).of[HL_COST_LEAKED_BYTES];

	if (hidden)
		hl_string_list_add(&report->remarks, "%s leaves out %s of suppressed blocks", kind,
		                   hl_single_figure(view, HL_COST_LEAKED_BYTES, hidden).text);
}

int hl_single_check(struct hl_report *report, const char *kind, struct hl_error *error)
{
	int result = hl_view_check_sites(report, kind, error);

	if (result < 0)
		return result;
	const struct hl_process *view = hl_single_view(report);
	const struct hl_details *details = view->details;
	int64_t mapped = details->mappings ? details->mappings->total.of[HL_COST_PEAK_BYTES] : 0;
	if (view->exit_state == HL_EXIT_KILLED && !view->merged && !hl_end_is_orderly(view))
		hl_string_list_add(&report->remarks, "%s is of a process that did not exit", kind);
	if (details->filter.applied && !details->sites.count)
		hl_string_list_add(&report->remarks, "%s is empty: no stack is left by the filter", kind);
	if (llabs(mapped) > MAX(llabs(details->total.of[HL_COST_PEAK_BYTES]), LEAST_MAPPED))
		hl_string_list_add(&report->remarks, "%s has only the heap, and not %s of mappings", kind,
		                   hl_single_figure(view, HL_COST_PEAK_BYTES, mapped).text);
	if (report->options.growth)
		hl_string_list_add(&report->remarks, "--growth has no effect on %s", kind);
	return 0;
}

int hl_single_check_cost(struct hl_report *report, const char *kind, enum hl_cost usual,
                         struct hl_error *error)
{
	int result = hl_single_check(report, kind, error);

	if (result < 0)
		return result;
	enum hl_cost cost = hl_single_cost(report, usual);
	if (!hl_details_know(hl_single_view(report)->details, cost))
		return HL_FAIL(error, -ENODATA,
		               "%s's cost is not known here: choose another with --flamegraph-cost-type",
		               kind);
	if (cost == HL_COST_LEAKED_BYTES)
		hl_single_remark_on_suppressed(report, kind);
	return 0;
}

struct hl_figure hl_single_figure(const struct hl_process *view, enum hl_cost cost, int64_t value)
{
	return hl_words_figure(cost, value, view->details->difference);
}

char *hl_single_heading(const struct hl_process *view, enum hl_cost cost)
{
	char *heading = hl_words_title(view, cost);

	hl_append(&heading, ": %s%s",
	          hl_single_figure(view, cost, hl_details_net_total(view->details).of[cost]).text,
	          hl_words_estimated(view->details->is_sampled));
	return heading;
}
