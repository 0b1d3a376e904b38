#include "report/write/html/process.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/outline.h"
#include "report/analyse/growth/growth.h"
#include "report/analyse/growth/trend.h"
#include "report/analyse/view/caveats.h"
#include "report/analyse/view/globals.h"
#include "report/util/path.h"
#include "report/write/html/block.h"
#include "report/write/html/cost_columns.h"
#include "report/write/html/stacks.h"
#include "report/write/json/objects.h"
#include "report/write/residency_rows.h"
#include "report/write/words.h"

enum { GROWTH_ROWS = 200, ROOM_FOR_A_MAPPING = 8 };

struct process_writer {
	struct hl_report *report;
	const struct hl_process *view;
	struct hl_html_names *names;
};

/* What the page must know of a process, and the JSON says only in its warnings. */
static void write_standing(struct hl_emitter *out, const char *key, const struct hl_process *side)
{
	bool has_sums = side->details && !side->profile.stale && !side->lacks_profiles;
	struct hl_costs whole = side->details ? hl_details_whole(side->details) : (struct hl_costs){ 0 };
	const char *path = side->merged || side->absent ? NULL : hl_process_path(side);

	hl_emit_object(out, key);
	hl_emit_string(out, "file", path ? hl_path_name(path) : NULL);
	hl_emit_string(out, "origin", side->importer ? side->importer->name : NULL);
	hl_emit_seconds(out, "start_unix_s", side->profile.start_unix_ns);
	hl_emit_bool(out, "has_figures", hl_process_has_figures(side));
	hl_emit_bool(out, "rss_is_old", side->rss_is_old);
	hl_emit_bool(out, "lacks_profiles", side->lacks_profiles);
	if (has_sums)
		hl_json_write_costs(out, "whole", side->details, &whole);
	else
		hl_emit_null(out, "whole");
	hl_emit_end_object(out);
}

static void write_words(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_process *view = writer->view;
	struct hl_string_list notes = { 0 };

	if (view->details) {
		hl_words_notes(writer->report, view, &notes);
	} else {
		hl_caveats_of(view, &notes);
		hl_caveats_of_no_stacks(view, &notes);
	}
	hl_emit_strings(out, "notes", &notes);
	hl_emit_string_and_free(out, "held_title", hl_words_title(view, HL_COST_PEAK_BYTES));
	hl_emit_string(out, "live_title", hl_words_live(view));
	write_standing(out, "standing", view);
	if (view->baseline)
		write_standing(out, "old_standing", view->baseline);
	hl_string_list_free(&notes);
}

static void write_residency(struct hl_emitter *out, const struct hl_process *view)
{
	const struct hl_residency *latest = &view->details->residency[HL_RESIDENCY_LATEST];

	hl_emit_array(out, "residency");
	for (const struct hl_residency *sample = hl_residency_first_shown(view->details);
	     latest->time_ns && sample <= latest; sample++) {
		hl_emit_object(out, NULL);
		hl_emit_string_and_free(out, "when", hl_residency_when(view, sample));
		hl_emit_array(out, "rows");
		for (int row = 0; row < HL_RESIDENCY_ROWS; row++) {
			hl_emit_array(out, NULL);
			hl_emit_string(out, NULL, hl_residency_label(row));
			hl_emit_int(out, NULL, (int64_t)hl_residency_bytes(sample, row));
			hl_emit_string_and_free(out, NULL, hl_residency_remark(view, sample, row));
			hl_emit_end_array(out);
		}
		hl_emit_end_array(out);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_time(struct hl_emitter *out, const struct hl_process *view)
{
	const struct hl_history *history = &view->details->history;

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
	for (size_t i = 0; i < view->details->timeline.count; i++) {
		const struct hl_point *point = &view->details->timeline.items[i];
		hl_emit_array(out, NULL);
		hl_emit_seconds(out, NULL, point->time_ns);
		hl_emit_int(out, NULL, (int64_t)point->heap_bytes);
		hl_emit_int(out, NULL, (int64_t)point->heap_max_bytes);
		hl_emit_int(out, NULL, point->rss_max_bytes);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_seconds(out, "peak_s", view->record.peak_time_ns);
	hl_emit_seconds(out, "quiet_s", history->quiet_since_ns);
	hl_emit_seconds(out, "end_s", view->profile.stale ? view->profile.time_ns : view->record.elapsed_ns);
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
	for (int jump = 0; reallocs && jump < HL_REALLOC_JUMPS; jump++)
		if (reallocs[jump])
			hl_emit_ints(
				out, NULL,
				(int64_t[]){ jump / HL_SIZE_CLASSES, jump % HL_SIZE_CLASSES, reallocs[jump] },
				3);
	hl_emit_end_array(out);
}

static void write_growth_table(struct hl_emitter *out, const struct process_writer *writer,
                               const struct hl_details *sites, enum hl_trend_kind kind, bool is_mapping)
{
	enum hl_cost cost = hl_trend_has_rate(kind) ? HL_COST_RATE : HL_COST_LEAKED_BYTES;
	struct hl_blame *blame = hl_blame_new(&writer->report->stacks, sites);
	struct hl_ranking ranking;

	hl_blame_rank(blame, &(struct hl_query){ .cost = cost, .rows = GROWTH_ROWS }, &ranking);
	hl_emit_object(out, NULL);
	hl_emit_array(out, "rows");
	for (const struct hl_blame_row *row = ranking.rows; row < ranking.rows + ranking.count; row++) {
		hl_emit_array(out, NULL);
		hl_emit_int(out, NULL, hl_html_line_of(writer->names, &row->frame, 0));
		hl_emit_real(out, NULL, (double)row->costs.of[HL_COST_RATE] / HL_RATE_SECONDS);
		hl_emit_int(out, NULL, row->costs.of[HL_COST_LEAKED_BYTES]);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	hl_emit_int(out, "more", (int64_t)ranking.others.count);
	hl_emit_int(out, "trend", kind);
	hl_emit_bool(out, "mmap", is_mapping);
	hl_emit_end_object(out);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

static void write_growth(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_growth *growth = &writer->view->details->growth;

	if (growth->points < HL_TREND_FEWEST_POINTS)
		return;
	hl_emit_object(out, "growth");
	hl_emit_string_and_free(out, "doubt", hl_words_growth_doubt(growth));
	hl_emit_seconds(out, "from_s", growth->from_ns);
	hl_emit_seconds(out, "to_s", growth->to_ns);
	hl_emit_int(out, "moments", (int64_t)growth->points);
	hl_emit_array(out, "tables");
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		for (const struct hl_details *part = growth->sites[kind]; part; part = part->mappings)
			write_growth_table(out, writer, part, kind, part != growth->sites[kind]);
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
		const struct hl_frame *frame =
			hl_stacks_frame(&writer->report->stacks, usage->frames[i].frame);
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
	const struct hl_details *details = context;
	bool is_kept = !change->is_mapping && hl_set_find(&details->sites, &change->site.node);

	return is_kept && change->site.scope <= details->threading->scopes.count ? change->site.scope : 0;
}

static void write_scope(struct hl_emitter *out, const struct process_writer *writer, uint32_t id,
                        const struct hl_top_line *tops)
{
	const struct hl_threading *threading = writer->view->details->threading;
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
		hl_emit_int(out, "top_place",
		            top->value ? (int)hl_html_line_of(writer->names, &top->frame, 0) : -1);
		hl_emit_string(out, "top_cost", top->value ? hl_json_cost_key(top->cost) : NULL);
	}
	hl_emit_end_object(out);
}

static void write_threads(struct hl_emitter *out, const struct process_writer *writer)
{
	const struct hl_details *details = writer->view->details;
	struct hl_scope_costs *costs = hl_threading_tally(details->threading);
	struct hl_top_line *tops = hl_outline_top_lines(&writer->report->stacks, details->threading);
	struct hl_cost_columns columns = hl_cost_columns_new();

	hl_block_object(out, "threads");
	hl_emit_array(out, "scopes");
	for (uint32_t id = 1; id <= details->threading->scopes.count; id++) {
		hl_cost_columns_row(&columns, id)->costs = costs[id].self;
		write_scope(out, writer, id, tops);
	}
	hl_emit_end_array(out);
	/* The history refers to the scopes as recorded, so it does not fit once rules have merged threads. */
	if (details->history.moments.count && !writer->report->options.aggregation.rules.count)
		hl_cost_columns_add_history(&columns, &details->history, scope_of_change, details);
	hl_cost_columns_write(&columns, details, out);
	hl_emit_end_object(out);
	hl_cost_columns_free(&columns);
	free(tops);
	free(costs);
}

static size_t write_space(struct hl_emitter *out, const struct process_writer *writer, bool is_mapping,
                          size_t room)
{
	const struct hl_details *details = writer->view->details;
	struct hl_html_sites sites = { &writer->report->stacks, is_mapping ? details->mappings : details,
		                       &details->history, is_mapping, room };

	hl_block_object(out, is_mapping ? "mappings" : "heap");
	size_t shortened = hl_html_write_stacks(&sites, writer->names, out);
	hl_emit_end_object(out);
	return shortened;
}

static size_t write_details(struct hl_emitter *out, const struct process_writer *writer, size_t room)
{
	const struct hl_details *details = writer->view->details;
	size_t shortened = write_space(out, writer, false, room);

	if (details->mappings)
		shortened += write_space(out, writer, true, room / ROOM_FOR_A_MAPPING);
	if (details->threading)
		write_threads(out, writer);
	write_residency(out, writer->view);
	write_time(out, writer->view);
	write_histograms(out, &details->histograms);
	write_growth(out, writer);
	hl_emit_array(out, "stack_use");
	for (size_t i = 0; i < details->depths.count; i++)
		write_stack_usage(out, writer, &details->depths.items[i]);
	hl_emit_end_array(out);
	hl_emit_bool(out, "sees_every_call",
	             hl_process_setting(writer->view, HL_OPT_STACK_MODE) == HL_STACK_ENTER_EXIT);
	return shortened;
}

size_t hl_html_write_process(struct hl_report *report, const struct hl_process *view,
                             struct hl_html_wishes wishes, struct hl_html_names *names,
                             struct hl_emitter *out)
{
	/* What only the page wants goes into a copy, as other outputs share the view. */
	struct hl_details details = view->details ? *view->details : (struct hl_details){ 0 };
	struct hl_process copy = *view;
	const struct process_writer writer = { report, &copy, names };
	bool is_one_run = view->details && !view->merged && !view->baseline && !view->at.asked.kind;
	bool finds_growth = is_one_run && details.history.moments.count && !report->options.growth;
	bool finds_globals = is_one_run && wishes.globals && !view->importer && !details.globals.is_listed;

	copy.details = view->details ? &details : NULL;
	if (finds_growth)
		hl_growth_find(&report->stacks, &copy, report->options.between, false);
	if (finds_globals)
		hl_globals_find(report, &copy);
	hl_emit_object(out, "facts");
	hl_json_process_members(out, report, &copy, true);
	hl_emit_end_object(out);
	write_words(out, &writer);

	size_t shortened = view->details ? write_details(out, &writer, wishes.room) : 0;
	for (int kind = 0; finds_growth && kind < HL_TREND_NONE; kind++)
		hl_details_free(details.growth.sites[kind]);
	if (finds_globals)
		hl_globals_free(&details.globals);
	return shortened;
}
