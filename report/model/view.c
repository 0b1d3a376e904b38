#include "report/model/view.h"

#include <string.h>

struct hl_view *hl_view_of_process(const struct hl_process *process, struct hl_profile_data *data,
                                   struct hl_stacks *stacks)
{
	const struct hl_record *record = &process->record;
	const struct hl_profile_info *profile = &process->profile;
	struct hl_view *view = hl_alloc(1, sizeof *view);

	*view = (struct hl_view){
		.stacks = stacks,
		.process = process,
		.id = { .rank = record->rank, .pid = record->pid },
		.importer = process->importer,
		.start_unix_ns = profile->start_unix_ns,
		.inherited_bytes = profile->inherited_bytes,
		.elapsed_ns = record->elapsed_ns,
		.sites_ns = profile->stale ? profile->time_ns : record->elapsed_ns,
		.held_ns = record->peak_time_ns,
		.end = hl_end_of(process),
		.exit = process->exit,
		.is_complete = record->complete,
		.figures = { (int64_t)record->allocs, (int64_t)record->frees, (int64_t)record->peak_bytes,
		             (int64_t)record->live_bytes, record->vmhwm_bytes, record->vmrss_bytes },
		.unseen = hl_unseen_of(process),
		.data = data,
		.quality = {
		.has_figures = hl_process_has_figures(process),
		.unknown = process->importer ? ~process->importer->costs : 0,
		.flags = profile->flags,
		.losses = profile->losses,
		.loss_errno = profile->loss_errno,
		.has_requested_sizes = !hl_process_has(process, HL_HAS_USABLE_SIZES),
		.rss_is_old = process->rss_is_old,
		.sites_are_stale = profile->stale,
		.peak_moved = profile->peak_moved,
		.frees_moved = profile->frees_moved,
		.rank_filter = hl_intern(&stacks->strings, profile->rank_filter),
		},
		/* Copies, since the process gets new strings whenever its profile is read again. */
		.labels = { hl_intern(&stacks->strings,
		                      profile->command ? profile->command : process->program),
		            hl_intern(&stacks->strings, hl_process_title(process)),
		            .state = hl_process_state(process) },
	};
	if (data)
		view->footprint = hl_footprint_of(process, data, stacks);
	memcpy(view->id.host, record->host, sizeof view->id.host);
	memcpy(view->id.job, record->job, sizeof view->id.job);
	return view;
}

void hl_view_free(struct hl_view *view)
{
	if (!view)
		return;
	hl_view_free(view->old);
	hl_profile_data_free(view->data);
	hl_sites_free(view->combined.sites);
	hl_history_free(&view->combined.history);
	free(view->rule_uses.items);
	hl_growth_free(&view->growth);
	hl_globals_free(&view->globals);
	free(view);
}

/* To be freed. */
static char *name_moment(const struct hl_view *view)
{
	const struct hl_found_moment *at = &view->at;
	bool is_sum = view->scope == HL_OF_SUM;

	if (at->asked.kind == HL_AT_PEAK)
		return hl_copy("the peak");
	if (at->dump)
		return hl_format("dump %u", at->dump);
	if (at->asked.kind == HL_AT_DUMP && is_sum)
		return hl_format("dump %.*s", at->asked.length, at->asked.dump);
	if (at->asked.kind == HL_AT_END || at->is_end)
		return hl_copy("the end");
	return hl_format("%s%s s", is_sum ? "about " : "",
	                 hl_seconds(is_sum ? at->asked.time_ns : at->time_ns).text);
}

void hl_view_set_labels(struct hl_view *view, struct hl_strings *strings)
{
	struct hl_labels *labels = &view->labels;

	labels->held = "Held at the peak";
	labels->live = hl_view_is_moment(view) && !view->at.is_end ? "Live then"
	                                                           : hl_end_words[view->end].live_label;
	if (hl_view_is_moment(view)) {
		labels->moment = hl_intern_and_free(strings, name_moment(view));
		labels->held = hl_intern_and_free(strings, hl_format("Held at %s", labels->moment));
	}
	if (view->comparison == HL_COMPARES_MOMENTS) {
		labels->held = "Live";
		labels->difference = "the second moment less the first";
	} else if (view->comparison && view->data) {
		labels->difference = "the change from the old run to the new";
	}
	if (view->old)
		hl_view_set_labels(view->old, strings);
}

void hl_view_add_rule_use(struct hl_view *view, const struct hl_rule_use *use, size_t hint)
{
	for (size_t i = 0; i < view->rule_uses.count; i++) {
		struct hl_rule_use *known = &view->rule_uses.items[(hint + i) % view->rule_uses.count];
		if (known->pattern == use->pattern && known->source == use->source) {
			known->bytes = hl_sum(known->bytes, use->bytes);
			known->blocks = hl_sum(known->blocks, use->blocks);
			return;
		}
	}
	HL_PUSH(view->rule_uses, *use);
}

bool hl_view_own_figure(const struct hl_view *view, enum hl_figure_id figure, int64_t *value)
{
	*value = view->figures[figure];
	if (figure == HL_FIGURE_HELD || figure == HL_FIGURE_LIVE)
		return hl_view_knows(view,
		                     figure == HL_FIGURE_HELD ? HL_COST_HELD_BYTES : HL_COST_LIVE_BYTES);
	return hl_view_has_counters(view) || (figure != HL_FIGURE_ALLOCS && figure != HL_FIGURE_FREES);
}

bool hl_view_figure(const struct hl_view *view, enum hl_figure_id figure, int64_t *value)
{
	bool is_known = hl_view_own_figure(view, figure, value);
	int64_t old;

	if (!is_known || !view->old)
		return is_known;
	if (!hl_view_own_figure(view->old, figure, &old) || *value < 0 || old < 0 ||
	    !view->quality.has_figures || !view->old->quality.has_figures)
		return false;
	*value -= old;
	return true;
}

uint64_t hl_view_setting(const struct hl_view *view, enum hl_option_id id)
{
	static const struct hl_recorded_settings defaults;

	return hl_recorded_value(view->data ? &view->data->settings : &defaults, id);
}

const char *hl_view_title_of(const struct hl_view *view, enum hl_cost cost)
{
	if (hl_cost_rows[cost].title)
		return hl_cost_rows[cost].title;
	return hl_cost_rows[cost].kind == HL_KIND_LIVE && !hl_view_is_moment(view) ? view->labels.live
	                                                                           : view->labels.held;
}
