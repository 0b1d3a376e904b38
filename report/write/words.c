#include "report/write/words.h"

#include "report/analyse/growth/trend.h"
#include "report/analyse/view/caveats.h"

bool hl_words_is_size(enum hl_cost cost)
{
	return cost == HL_COST_ALLOCATED_BYTES || cost == HL_COST_REQUESTED_BYTES ||
	       cost == HL_COST_PEAK_BYTES || cost == HL_COST_LEAKED_BYTES;
}

struct hl_figure hl_words_figure(enum hl_cost cost, int64_t value, bool is_signed)
{
	if (is_signed)
		return hl_words_is_size(cost) ? hl_size_change(value) : hl_count_change(value);
	return hl_words_is_size(cost) ? hl_size(value) : hl_count(value);
}

char *hl_words_moment(const struct hl_process *view)
{
	const struct hl_instant *at = &view->at;

	if (at->asked.kind == HL_WHEN_PEAK)
		return hl_copy("the peak");
	if (at->dump)
		return hl_format("dump %u", at->dump);
	if (at->asked.kind == HL_WHEN_DUMP && view->merged)
		return hl_format("dump %.*s", at->asked.length, at->asked.dump);
	if (at->asked.kind == HL_WHEN_END || (at->is_end && !view->merged))
		return hl_copy("the end");
	return hl_format("%s%s s", view->merged ? "about " : "",
	                 hl_seconds(view->merged ? at->asked.time_ns : at->time_ns).text);
}

const char *hl_words_live(const struct hl_process *view)
{
	if (view->at.asked.kind && !view->at.is_end)
		return "Live then";
	return hl_end_words[view->merged && !view->record.complete ? HL_END_UNKNOWN : hl_end_of(view)]
	        .live_label;
}

char *hl_words_title(const struct hl_process *view, enum hl_cost cost)
{
	if (cost == HL_COST_ALLOCS || cost == HL_COST_TEMPORARY || cost == HL_COST_ALLOCATED_BYTES)
		return hl_copy(cost == HL_COST_ALLOCS      ? "Allocations"
		               : cost == HL_COST_TEMPORARY ? "Temporary allocations"
		                                           : "Allocated in all");
	if (view->is_interval)
		return hl_copy("Live");
	if (!view->at.asked.kind)
		return hl_copy(cost == HL_COST_PEAK_BYTES ? "Held at the peak" : hl_words_live(view));
	char *moment = hl_words_moment(view), *title = hl_format("Held at %s", moment);
	free(moment);
	return title;
}

const char *hl_words_thread(const struct hl_thread_group *thread)
{
	if (thread->pattern)
		return thread->pattern;
	return !thread->name ? "(no thread)" : *thread->name ? thread->name : "(no name)";
}

void hl_words_notes(const struct hl_report *report, const struct hl_process *view,
                    struct hl_string_list *notes)
{
	if (view->merged)
		hl_string_list_add(notes, "The sum of %zu process%s%s.", view->merged,
		                   view->merged == 1 ? "" : "es",
		                   view->at.asked.kind ? "" : ", each at its own peak");
	if (view->is_interval) {
		char *from = hl_words_moment(view->baseline), *to = hl_words_moment(view);
		hl_string_list_add(notes, "The figures are the change from %s to %s.", from, to);
		free(from);
		free(to);
	} else if (view->details->difference) {
		hl_string_list_add(notes, "The figures are %s.", view->details->difference);
	}
	if (view->at.asked.kind && !view->is_interval) {
		char *moment = hl_words_moment(view);
		hl_string_list_add(notes, "The figures are those at %s.", moment);
		free(moment);
	}
	if (view->details->filter.applied) {
		char *filter = hl_filter_describe(&report->options.filter);
		hl_string_list_add(notes, "Only %s.", filter);
		free(filter);
	}
	hl_caveats_of(view, notes);
}

char *hl_words_growth_doubt(const struct hl_growth *growth)
{
	char *text = hl_copy(
		growth->points < HL_TREND_SURE_POINTS
			? "With so few moments, noise can pass for growth. Let the program work for longer."
			: "");

	if (growth->unseen_bytes_per_s > 0)
		hl_append(
			&text,
			"%sMemory that heapline does not see keeps growing: RSS beyond the heap, by %s. The "
			"heap's rows leave that out.",
			*text ? " " : "", hl_size_rate(growth->unseen_bytes_per_s).text);
	const char *space = *text ? " " : "";
	if (growth->rest_ns)
		hl_append(&text,
		          "%sThe heap was at rest from %s s on. For what grew until then, use --growth "
		          "--between %ss,%ss.",
		          space, hl_seconds(growth->rest_ns).text, hl_seconds(growth->from_ns).text,
		          hl_seconds(growth->rest_ns).text);
	else if (growth->may_have_rested)
		hl_append(&text,
		          "%sThese verdicts are for %s s, when it was last seen to allocate or free. It may "
		          "have rested since.",
		          space, hl_seconds(growth->to_ns).text);
	return text;
}
