#include "report/write/words.h"

#include "report/analyse/growth/trend.h"
#include "report/analyse/view/caveats.h"

const char *hl_words_thread(const struct hl_thread_group *thread)
{
	if (thread->pattern)
		return thread->pattern;
	return !thread->name ? "(no thread)" : *thread->name ? thread->name : "(no name)";
}

char *hl_words_heading(const struct hl_view *view, enum hl_cost cost)
{
	return hl_format("%s: %s%s", hl_view_title_of(view, cost),
	                 hl_view_format(view, cost, hl_sites_net_total(hl_view_heap(view)).of[cost]).text,
	                 hl_words_estimated(hl_view_is_sampled(view)));
}

void hl_words_caveats(const struct hl_view *view, const struct hl_report_options *options,
                      struct hl_string_list *caveats)
{
	if (view->scope == HL_OF_SUM)
		hl_string_list_add(caveats, "The sum of %zu process%s%s.", view->sum_count,
		                   view->sum_count == 1 ? "" : "es",
		                   hl_view_is_moment(view) ? "" : ", each at its own peak");
	if (view->comparison == HL_COMPARES_MOMENTS)
		hl_string_list_add(caveats, "The figures are the change from %s to %s.",
		                   view->old->labels.moment, view->labels.moment);
	else if (view->comparison)
		hl_string_list_add(caveats, "The figures are %s.", view->labels.difference);
	if (hl_view_is_moment(view) && view->comparison != HL_COMPARES_MOMENTS)
		hl_string_list_add(caveats, "The figures are those at %s.", view->labels.moment);
	if (hl_view_is_filtered(view)) {
		char *filter = hl_filter_describe(&options->filter);
		hl_string_list_add(caveats, "Only %s.", filter);
		free(filter);
	}
	hl_caveats_of(view, caveats);
}

const char *const hl_words_trend_titles[HL_TREND_NONE] = {
	[HL_TREND_GROWING] = "Keeps growing",
	[HL_TREND_FREED] = "Kept growing until it was freed at exit",
	[HL_TREND_UNCLEAR] = "May be growing: too early to tell",
	[HL_TREND_LEVELLED] = "Grew, then levelled off",
};

char *hl_words_trend_heading(const struct hl_view *view, enum hl_trend_kind kind, enum hl_space space)
{
	return hl_format("%s%s%s", hl_words_trend_titles[kind], hl_space_rows[space].suffix,
	                 hl_words_estimated(view->data->tables[space]->is_sampled));
}

char *hl_words_growth_caveat(const struct hl_growth *growth)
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
