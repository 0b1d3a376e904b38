#include "report/write/html/process.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/group_sums.h"
#include "report/analyse/blame/outline.h"
#include "report/analyse/growth/growth.h"
#include "report/analyse/growth/trend.h"
#include "report/analyse/view/caveats.h"
#include "report/analyse/view/globals.h"
#include "report/model/totals.h"
#include "report/util/escape.h"
#include "report/util/path.h"
#include "report/write/html/cost_columns.h"
#include "report/write/html/stacks.h"
#include "report/write/json/objects.h"
#include "report/write/residency_rows.h"
#include "report/write/words.h"

enum { GROWTH_ROWS = 200, HEAP_ROOM_PER_OTHER_SPACE = 8, HEAP_ROOM_PER_COMBINED = 4 };

struct process_writer {
	const struct hl_report_options *options;
	const struct hl_view *view;
	struct hl_html_names *names;
};

/* Where one side's figures come from. */
static void write_origin(struct hl_emitter *out, const char *key, const struct hl_view *side)
{
	hl_emit_object(out, key);
	hl_emit_string(out, "file", side->process ? hl_path_name(hl_process_path(side->process)) : NULL);
	hl_emit_string(out, "format", side->importer ? side->importer->name : NULL);
	hl_emit_seconds(out, "start_unix_s", side->start_unix_ns);
	hl_emit_end_object(out);
}

static void write_totals(struct hl_emitter *out, const struct hl_view *view)
{
	struct hl_totals totals = hl_totals_of(view);

	hl_emit_object(out, "totals");
	for (const struct hl_total *total = totals.of; total < totals.of + HL_TOTAL_COUNT; total++) {
		if (!total->is_shown)
			continue;
		hl_emit_object(out, total->key);
		hl_emit_int(out, "value", total->value);
		hl_emit_int(out, "old", total->old);
		hl_emit_bool(out, "is_bytes", total->is_bytes);
		hl_emit_bool(out, "is_lower_bound", total->is_lower_bound);
		hl_emit_bool(out, "is_small", total->is_small);
		hl_emit_end_object(out);
	}
	hl_emit_end_object(out);
}

static void write_labels(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_view *view = writer->view;
	struct hl_string_list notes = { 0 };

	if (view->data) {
		hl_words_caveats(view, writer->options, &notes);
	} else {
		hl_caveats_of(view, &notes);
		hl_caveats_of_no_stacks(view, &notes);
	}
	hl_emit_strings(out, "notes", &notes);
	hl_emit_string(out, "held_title", view->labels.held);
	hl_emit_string(out, "live_title", view->labels.live);
	hl_emit_string(out, "moment_label", view->labels.moment);
	hl_emit_bool(out, "is_at_exit",
	             view->end == HL_END_EXITED && (!hl_view_is_moment(view) || view->at.is_end));
	hl_emit_bool(out, "has_stacks", !view->importer || view->importer->has & HL_HAS_STACKS);
	hl_emit_bool(out, "lacks_profiles", hl_view_lacks_profiles(view));
	write_origin(out, "origin", view);
	if (view->old)
		write_origin(out, "old_origin", view->old);
	hl_string_list_free(&notes);
}

static void write_residency(struct hl_emitter *out, const struct hl_view *view)
{
	const struct hl_residency *latest = &view->data->residency[HL_RESIDENCY_LATEST];

	hl_emit_array(out, "residency");
	for (const struct hl_residency *sample = hl_residency_first_shown(view->data);
	     latest->time_ns && sample <= latest; sample++) {
		hl_emit_object(out, NULL);
		hl_emit_string(out, "when", hl_residency_when(view, sample).text);
		hl_emit_array(out, "rows");
		for (int row = 0; row < HL_RESIDENCY_ROWS; row++) {
			if (!hl_residency_has_row(view->data, row))
				continue;
			hl_emit_array(out, NULL);
			hl_emit_string(out, NULL, hl_residency_labels[row]);
			hl_emit_int(out, NULL, (int64_t)hl_residency_bytes(sample, row));
			hl_emit_string(out, NULL, hl_residency_comment(view, sample, row).text);
			hl_emit_end_array(out);
		}
		hl_emit_end_array(out);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_footprint(struct hl_emitter *out, const struct hl_view *view)
{
	const struct hl_footprint *footprint = &view->footprint;
	bool has_shared = hl_matters_beside_heap(footprint->shared_bytes, footprint->private_bytes);

	if (view->comparison || !(has_shared || hl_footprint_is_noteworthy(footprint)))
		return;
	hl_emit_object(out, "footprint");
	hl_emit_int(out, "bytes", footprint->private_bytes);
	hl_emit_int(out, "shared_bytes", has_shared ? footprint->shared_bytes : 0);
	hl_emit_array(out, "parts");
	for (int part = 0; part < HL_PART_COUNT; part++) {
		if (!footprint->parts[part])
			continue;
		hl_emit_array(out, NULL);
		hl_emit_string(out, NULL, hl_part_rows[part].label);
		hl_emit_int(out, NULL, footprint->parts[part]);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_time(struct hl_emitter *out, const struct hl_view *view)
{
	const struct hl_history *history = &view->data->history;

	hl_emit_object(out, "time");
	hl_emit_array(out, "moments");
	for (size_t i = 0; i < history->moments.count; i++) {
		hl_emit_array(out, NULL);
		hl_emit_seconds(out, NULL, history->moments.items[i].since_ns);
		hl_emit_seconds(out, NULL, history->moments.items[i].time_ns);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_array(out, "points");
	for (size_t i = 0; i < view->data->timeline.count; i++) {
		const struct hl_point *point = &view->data->timeline.items[i];
		hl_emit_array(out, NULL);
		hl_emit_seconds(out, NULL, point->time_ns);
		hl_emit_int(out, NULL, (int64_t)point->heap_bytes);
		hl_emit_int(out, NULL, (int64_t)point->heap_max_bytes);
		hl_emit_int(out, NULL, point->rss_max_bytes);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_seconds(out, "peak_s", view->held_ns);
	hl_emit_seconds(out, "quiet_s", history->quiet_since_ns);
	hl_emit_seconds(out, "end_s", view->sites_ns);
	hl_emit_bool(out, "is_cut", history->is_cut);
	hl_emit_end_object(out);
}

static void write_histograms(struct hl_emitter *out, const struct hl_histograms *histograms)
{
	const int64_t *sizes = histograms->sizes, *reallocs = histograms->reallocs;

	hl_emit_array(out, "sizes");
	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++)
		if (sizes[bucket])
			hl_emit_ints(out, NULL,
			             (int64_t[]){ (int64_t)hl_size_bucket_limit(bucket), sizes[bucket] }, 2);
	hl_emit_end_array(out);
	hl_emit_array(out, "reallocs");
	for (int jump = 0; reallocs && jump < HL_REALLOC_JUMPS; jump++) {
		int64_t row[] = { jump / HL_SIZE_CLASSES, jump % HL_SIZE_CLASSES, reallocs[jump] };
		if (reallocs[jump])
			hl_emit_ints(out, NULL, row, HL_COUNT_OF(row));
	}
	hl_emit_end_array(out);
}

static void write_growth_table(struct hl_emitter *out, const struct process_writer *writer,
                               enum hl_trend_kind kind, enum hl_space space)
{
	struct hl_blame *blame =
		hl_blame_of_growth(writer->view->stacks, &writer->view->growth.tables[kind][space]);
	struct hl_ranking ranking;

	hl_blame_rank(blame,
	              &(struct hl_query){ HL_COST_LIVE_BYTES, hl_trend_has_rate(kind), .rows = GROWTH_ROWS },
	              &ranking);
	hl_emit_object(out, NULL);
	hl_emit_array(out, "rows");
	for (const struct hl_blame_row *row = ranking.rows; row < ranking.rows + ranking.count; row++) {
		hl_emit_array(out, NULL);
		hl_emit_int(out, NULL, hl_html_line_of(writer->names, &row->frame, 0));
		hl_emit_real(out, NULL, (double)row->gain / HL_GROWTH_PERIOD_S);
		hl_emit_int(out, NULL, row->costs.of[HL_COST_LIVE_BYTES]);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_int(out, "more", (int64_t)ranking.others.count);
	hl_emit_string_and_free(out, "title", hl_words_trend_heading(writer->view, kind, space));
	hl_emit_bool(out, "was_freed", kind == HL_TREND_FREED);
	hl_emit_bool(out, "has_rate", hl_trend_has_rate(kind));
	hl_emit_string(out, "space", hl_space_rows[space].id);
	hl_emit_end_object(out);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

static void write_growth(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_growth *growth = &writer->view->growth;

	if (growth->points < HL_TREND_FEWEST_POINTS)
		return;
	hl_emit_object(out, "growth");
	hl_emit_string_and_free(out, "caveat", hl_words_growth_caveat(growth));
	hl_emit_seconds(out, "from_s", growth->from_ns);
	hl_emit_seconds(out, "to_s", growth->to_ns);
	hl_emit_int(out, "moments", (int64_t)growth->points);
	hl_emit_array(out, "tables");
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		for (int space = 0; space < HL_SPACE_COUNT; space++)
			if (growth->tables[kind][space].sites)
				write_growth_table(out, writer, kind, space);
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_stack_usage(struct hl_emitter *out, const struct process_writer *writer,
                              const struct hl_thread_stack_usage *usage)
{
	hl_emit_object(out, NULL);
	hl_emit_string(out, "thread", usage->thread_name);
	hl_emit_int(out, "tid", (int)usage->entry.tid);
	hl_emit_int(out, "bytes", (int64_t)usage->entry.bytes);
	hl_emit_int(out, "stack_bytes", (int64_t)usage->entry.stack_bytes);
	hl_emit_array(out, "frames");
	for (uint32_t i = 0; i < usage->entry.frame_count; i++) {
		const struct hl_frame *frame = hl_stacks_frame(writer->view->stacks, usage->frames[i].frame);
		int64_t bytes = (int64_t)usage->frames[i].bytes;
		if (bytes)
			hl_emit_ints(out, NULL,
			             (int64_t[]){ hl_html_line_of(writer->names, frame, 0), bytes }, 2);
	}
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static uint32_t scope_of_change(const void *context, const struct hl_change *change)
{
	const struct hl_profile_data *data = context;
	bool is_kept = hl_sites_find_change(data->tables[HL_SPACE_HEAP], change);

	return is_kept && change->site.scope <= data->threading->scopes.count ? change->site.scope : 0;
}

static void write_scope(struct hl_emitter *out, const struct process_writer *writer, uint32_t id,
                        const struct hl_top_line *tops)
{
	const struct hl_threading *threading = writer->view->data->threading;
	const struct hl_scope *scope = hl_threading_scope(threading, id);
	const struct hl_thread_group *thread = &threading->threads.items[scope->key.thread];
	const struct hl_top_line *top = &tops[scope->key.thread];

	hl_emit_object(out, NULL);
	hl_emit_string(out, "name", scope->key.parent ? scope->key.name : thread->name);
	hl_emit_int(out, "parent", (int64_t)scope->key.parent - 1);
	if (scope->key.parent) {
		hl_emit_int_if(out, "visits", !threading->lacks_visits, scope->visits);
	} else {
		hl_emit_int(out, "tid", thread->tid);
		hl_emit_int(out, "count", (int64_t)thread->count);
		hl_emit_int(out, "top_line",
		            top->value ? (int)hl_html_line_of(writer->names, &top->frame, 0) : -1);
		hl_emit_string(out, "top_cost", top->value ? hl_cost_rows[top->cost].key : NULL);
	}
	hl_emit_end_object(out);
}

static void write_threads(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_profile_data *data = writer->view->data;
	struct hl_scope_costs *costs = hl_threading_add_up(data->threading);
	struct hl_top_line *tops = hl_outline_top_lines(writer->view->stacks, data->threading);
	struct hl_cost_columns columns = hl_cost_columns_new();

	hl_emit_object(out, "threads");
	hl_emit_array(out, "scopes");
	for (uint32_t id = 1; id <= data->threading->scopes.count; id++) {
		hl_cost_columns_add(&columns, id, &costs[id].self, &(struct hl_costs){ 0 });
		write_scope(out, writer, id, tops);
	}
	hl_emit_end_array(out);
	/* The history has the scopes' ids as recorded, which are wrong once rules have merged threads. */
	if (data->history.moments.count && !writer->options->aggregation.rules.count)
		hl_cost_columns_add_history(&columns, &data->history, scope_of_change, data);
	hl_cost_columns_write(&columns, hl_view_heap(writer->view), out);
	hl_emit_end_object(out);
	hl_cost_columns_free(&columns);
	free(tops);
	free(costs);
}

static void write_groups(struct hl_emitter *out, const struct hl_view *view, enum hl_space space)
{
	struct hl_group_sums sums = hl_group_sums_of(view, space);

	hl_emit_array(out, "groups");
	for (size_t i = 0; i < sums.count; i++) {
		if (!sums.items[i].group)
			continue;
		hl_emit_object(out, NULL);
		hl_emit_int(out, "id", sums.items[i].group);
		hl_emit_string_and_free(out, "name",
		                        hl_escape_unprintable(hl_group_label(hl_stacks_group(
								      view->stacks, sums.items[i].group)),
		                                              SIZE_MAX));
		hl_emit_int_unless_negative(out, "own_peak", sums.items[i].own_peak);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
	free(sums.items);
}

/* What is cut for room here is not counted, as the spaces have the same stacks. */
static void write_combined(struct hl_emitter *out, const struct process_writer *writer, size_t room)
{
	const struct hl_combined *combined = &writer->view->combined;

	hl_emit_object(out, "combined");
	hl_html_write_stacks(
		&(struct hl_html_sites){ writer->view->stacks, combined->sites, &combined->history, room },
		writer->names, out);
	hl_emit_string(out, "title", combined->title);
	hl_emit_bool(out, "is_at_rss", combined->is_at_rss);
	hl_emit_end_object(out);
}

static size_t write_data(struct hl_emitter *out, const struct process_writer *writer, size_t room)
{
	const struct hl_profile_data *data = writer->view->data;
	size_t shortened = 0;

	hl_emit_object(out, "spaces");
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		struct hl_html_sites sites = { writer->view->stacks, data->tables[space], &data->history,
			                       space == HL_SPACE_HEAP ? room
			                                              : room / HEAP_ROOM_PER_OTHER_SPACE };
		if (!sites.table)
			continue;
		hl_emit_object(out, hl_space_rows[space].id);
		shortened += hl_html_write_stacks(&sites, writer->names, out);
		if (space != HL_SPACE_HEAP)
			write_groups(out, writer->view, space);
		hl_emit_end_object(out);
	}
	hl_emit_end_object(out);
	if (writer->view->combined.sites)
		write_combined(out, writer, room / HEAP_ROOM_PER_COMBINED);
	write_footprint(out, writer->view);
	if (data->threading)
		write_threads(out, writer);
	write_residency(out, writer->view);
	write_time(out, writer->view);
	write_histograms(out, &data->histograms);
	write_growth(out, writer);
	hl_emit_array(out, "stack_usage");
	for (size_t i = 0; i < data->stack_usage.count; i++)
		write_stack_usage(out, writer, &data->stack_usage.items[i]);
	hl_emit_end_array(out);
	hl_emit_bool(out, "sees_every_call",
	             hl_view_setting(writer->view, HL_OPT_STACK_MODE) == HL_STACK_ENTER_EXIT);
	return shortened;
}

size_t hl_html_write_process(struct hl_report *report, const struct hl_view *view, size_t room,
                             bool wants_globals, struct hl_html_names *names, struct hl_emitter *out)
{
	/* The page shows growth and globals unasked. They go into a copy, as other outputs share the view. */
	struct hl_view copy = *view;
	const struct process_writer writer = { &report->options, &copy, names };
	bool is_whole_process = view->data && view->process && !view->old && !hl_view_is_moment(view);
	bool finds_growth = is_whole_process && view->data->history.moments.count && !view->growth.is_known;
	bool finds_globals = is_whole_process && wants_globals && !view->importer && !view->globals.is_listed;

	if (finds_growth)
		hl_growth_find(view, report->options.between, false, &copy.growth);
	if (finds_globals)
		hl_globals_find(report, view, &copy.globals);
	hl_emit_object(out, "summary");
	hl_json_process_members(out, writer.options, &copy, true);
	hl_emit_end_object(out);
	write_labels(out, &writer);
	write_totals(out, view);

	size_t shortened = view->data ? write_data(out, &writer, room) : 0;
	if (finds_growth)
		hl_growth_free(&copy.growth);
	if (finds_globals)
		hl_globals_free(&copy.globals);
	return shortened;
}
