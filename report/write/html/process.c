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

struct writer {
	struct hl_report *report;
	const struct hl_process *view;
	struct hl_html_names *names;
	FILE *out;
};

static json_t *take_text(char *text)
{
	json_t *value = hl_json_text(text);

	free(text);
	return value;
}

/* A page is sent around, so it does without the files' folders. */
static void drop_paths(json_t *side)
{
	json_object_del(side, "record");
	json_object_del(side, "profile");
}

/* What the JSON has, so that the two agree. */
static void write_facts(const struct writer *writer)
{
	json_t *facts = hl_json_process(writer->report, writer->view);

	drop_paths(facts);
	drop_paths(json_object_get(facts, "old"));
	drop_paths(json_object_get(facts, "new"));
	json_object_del(facts, "warnings");
	json_object_del(facts, "stack_use");
	hl_block_add(writer->out, "facts", facts);
}

/* What the JSON leaves to its warnings. */
static json_t *priority_of(const struct hl_process *side)
{
	bool has_sums = side->details && !side->profile.stale && !side->lacks_profiles;
	struct hl_costs whole = side->details ? hl_details_whole(side->details) : (struct hl_costs){ 0 };
	const char *path = side->merged || side->absent ? NULL : hl_process_path(side);
	json_t *object = json_object();

	hl_json_set(object, "file", hl_json_text(path ? hl_path_name(path) : NULL));
	hl_json_set(object, "origin", hl_json_text(side->importer ? side->importer->name : NULL));
	hl_json_set(object, "start_unix_s", hl_json_exact_seconds(side->profile.start_unix_ns));
	hl_json_set(object, "has_figures", json_boolean(hl_process_has_figures(side)));
	hl_json_set(object, "rss_is_old", json_boolean(side->rss_is_old));
	hl_json_set(object, "lacks_profiles", json_boolean(side->lacks_profiles));
	hl_json_set(object, "whole", has_sums ? hl_json_costs(side->details, &whole) : json_null());
	return object;
}

static void write_words(const struct writer *writer)
{
	const struct hl_process *view = writer->view;
	struct hl_string_list notes = { 0 };

	if (view->details) {
		hl_words_notes(writer->report, view, &notes);
	} else {
		hl_caveats_of(view, &notes);
		hl_caveats_of_no_stacks(view, &notes);
	}
	hl_block_add(writer->out, "notes", hl_json_notes(&notes));
	hl_block_add(writer->out, "held_title", take_text(hl_words_title(view, HL_COST_PEAK_BYTES)));
	hl_block_add(writer->out, "live_title", hl_json_text(hl_words_live(view)));
	hl_block_add(writer->out, "standing", priority_of(view));
	if (view->baseline)
		hl_block_add(writer->out, "old_standing", priority_of(view->baseline));
	hl_string_list_free(&notes);
}

static void write_residency(const struct writer *writer)
{
	const struct hl_process *view = writer->view;
	const struct hl_residency *latest = &view->details->residency[HL_RESIDENCY_LATEST];
	json_t *samples = json_array();

	for (const struct hl_residency *sample = hl_residency_first_shown(view->details);
	     latest->time_ns && sample <= latest; sample++) {
		json_t *rows = json_array();
		for (int row = 0; row < HL_RESIDENCY_ROWS; row++)
			hl_json_append(rows, json_pack("[sIo]", hl_residency_label(row),
			                               (json_int_t)hl_residency_bytes(sample, row),
			                               take_text(hl_residency_remark(view, sample, row))));
		hl_json_append(samples, json_pack("{soso}", "when",
		                                  take_text(hl_residency_when(view, sample)), "rows", rows));
	}
	hl_block_add(writer->out, "residency", samples);
}

static void write_time(const struct writer *writer)
{
	const struct hl_process *view = writer->view;
	const struct hl_history *history = &view->details->history;
	json_t *moments = json_array(), *points = json_array();

	for (size_t i = 0; i < history->moments.count; i++)
		hl_json_append(moments,
		               json_pack("[oo]", hl_json_exact_seconds(history->moments.items[i].since_ns),
		                         hl_json_exact_seconds(history->moments.items[i].time_ns)));
	for (size_t i = 0; i < view->details->timeline.count; i++) {
		const struct hl_point *point = &view->details->timeline.items[i];
		hl_json_append(points,
		               json_pack("[oIII]", hl_json_exact_seconds(point->time_ns),
		                         (json_int_t)point->heap_bytes, (json_int_t)point->heap_max_bytes,
		                         (json_int_t)point->rss_max_bytes));
	}
	hl_block_add(writer->out, "time",
	             json_pack("{so so so so so sb}", "moments", moments, "points", points, "peak_s",
	                       hl_json_exact_seconds(view->record.peak_time_ns), "quiet_s",
	                       hl_json_exact_seconds(history->quiet_since_ns), "end_s",
	                       hl_json_exact_seconds(view->profile.stale ? view->profile.time_ns
	                                                                 : view->record.elapsed_ns),
	                       "is_cut", history->is_cut));
}

static void write_histograms(const struct writer *writer)
{
	const struct hl_histograms *histograms = &writer->view->details->histograms;
	json_t *sizes = json_array(), *reallocs = json_array();

	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++)
		if (histograms->sizes[bucket])
			hl_json_append(sizes, json_pack("[II]", (json_int_t)hl_size_bucket_limit(bucket),
			                                (json_int_t)histograms->sizes[bucket]));
	for (int jump = 0; histograms->reallocs && jump < HL_REALLOC_JUMPS; jump++)
		if (histograms->reallocs[jump])
			hl_json_append(reallocs,
			               json_pack("[iiI]", jump / HL_SIZE_CLASSES, jump % HL_SIZE_CLASSES,
			                         (json_int_t)histograms->reallocs[jump]));
	hl_block_add(writer->out, "sizes", sizes);
	hl_block_add(writer->out, "reallocs", reallocs);
}

static json_t *growth_table(const struct writer *writer, const struct hl_details *sites, enum hl_cost cost)
{
	struct hl_blame *blame = hl_blame_new(&writer->report->stacks, sites);
	struct hl_ranking ranking;
	json_t *rows = json_array();

	hl_blame_rank(blame, &(struct hl_query){ .cost = cost, .rows = GROWTH_ROWS }, &ranking);
	for (const struct hl_blame_row *row = ranking.rows; row < ranking.rows + ranking.count; row++)
		hl_json_append(rows, json_pack("[ifI]", (int)hl_html_line_of(writer->names, &row->frame, 0),
		                               (double)row->costs.of[HL_COST_RATE] / HL_RATE_SECONDS,
		                               (json_int_t)row->costs.of[HL_COST_LEAKED_BYTES]));
	json_t *table = json_pack("{sosI}", "rows", rows, "more", (json_int_t)ranking.others.count);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
	return table;
}

static void write_growth(const struct writer *writer)
{
	const struct hl_growth *growth = &writer->view->details->growth;

	if (growth->points < HL_TREND_FEWEST_POINTS)
		return;
	json_t *tables = json_array();
	for (int kind = 0; kind < HL_TREND_NONE; kind++) {
		for (const struct hl_details *part = growth->sites[kind]; part; part = part->mappings) {
			json_t *table = growth_table(
				writer, part, hl_trend_has_rate(kind) ? HL_COST_RATE : HL_COST_LEAKED_BYTES);
			hl_json_set(table, "trend", json_integer(kind));
			hl_json_set(table, "mmap", json_boolean(part != growth->sites[kind]));
			hl_json_append(tables, table);
		}
	}
	char *doubt = hl_words_growth_doubt(growth);
	hl_block_add(writer->out, "growth",
	             json_pack("{ss so so sI so}", "doubt", doubt, "from_s",
	                       hl_json_exact_seconds(growth->from_ns), "to_s",
	                       hl_json_exact_seconds(growth->to_ns), "moments", (json_int_t)growth->points,
	                       "tables", tables));
	free(doubt);
}

static void write_depths(const struct writer *writer)
{
	const struct hl_stack_usage_list *depths = &writer->view->details->depths;
	json_t *threads = json_array();

	for (size_t i = 0; i < depths->count; i++) {
		const struct hl_thread_stack_usage *depth = &depths->items[i];
		json_t *frames = json_array();
		for (uint32_t at = 0; at < depth->entry.frame_count; at++) {
			const struct hl_frame *frame =
				hl_stacks_frame(&writer->report->stacks, depth->frames[at].frame);
			if (depth->frames[at].bytes)
				hl_json_append(frames,
				               json_pack("[iI]",
				                         (int)hl_html_line_of(writer->names, frame, 0),
				                         (json_int_t)depth->frames[at].bytes));
		}
		hl_json_append(threads,
		               json_pack("{so si sI sI so}", "thread", hl_json_text(depth->thread_name),
		                         "tid", (int)depth->entry.tid, "bytes",
		                         (json_int_t)depth->entry.bytes, "stack_bytes",
		                         (json_int_t)depth->entry.stack_bytes, "frames", frames));
	}
	hl_block_add(writer->out, "stack_use", threads);
	hl_block_add(
		writer->out, "sees_every_call",
		json_boolean(hl_process_setting(writer->view, HL_OPT_STACK_MODE) == HL_STACK_ENTER_EXIT));
}

static uint32_t scope_of_change(const void *context, const struct hl_change *change)
{
	const struct hl_details *details = context;
	bool is_kept = !change->is_mapping && hl_set_find(&details->sites, &change->site.node);

	return is_kept && change->site.scope <= details->threading->scopes.count ? change->site.scope : 0;
}

static json_t *scope_object(const struct writer *writer, uint32_t id, const struct hl_top_line *tops)
{
	const struct hl_threading *threading = writer->view->details->threading;
	const struct hl_scope *scope = hl_threading_scope(threading, id);
	const struct hl_thread_group *thread = &threading->threads.items[scope->key.thread];
	const struct hl_top_line *top = &tops[scope->key.thread];

	if (scope->key.parent)
		return json_pack("{so sI so}", "name", hl_json_text(scope->key.name), "parent",
		                 (json_int_t)scope->key.parent - 1, "visits",
		                 hl_json_number_if(!threading->lacks_visits, scope->visits));
	return json_pack("{so si si sI si ss?}", "name", hl_json_text(thread->name), "parent", -1, "tid",
	                 thread->tid, "count", (json_int_t)thread->count, "top_place",
	                 top->value ? (int)hl_html_line_of(writer->names, &top->frame, 0) : -1, "top_cost",
	                 top->value ? hl_json_cost_key(top->cost) : NULL);
}

static void write_threads(const struct writer *writer)
{
	const struct hl_details *details = writer->view->details;
	struct hl_scope_costs *tally = hl_threading_tally(details->threading);
	struct hl_top_line *tops = hl_outline_top_lines(&writer->report->stacks, details->threading);
	struct hl_cost_columns ledger = hl_cost_columns_new();
	json_t *scopes = json_array();

	for (uint32_t id = 1; id <= details->threading->scopes.count; id++) {
		hl_cost_columns_row(&ledger, id)->costs = tally[id].self;
		hl_json_append(scopes, scope_object(writer, id, tops));
	}
	/* The history has the scopes from before any rule joined them. */
	if (details->history.moments.count && !writer->report->options.aggregation.rules.count)
		hl_cost_columns_add_history(&ledger, &details->history, scope_of_change, details);
	hl_block_begin_object(writer->out, "threads");
	hl_block_add(writer->out, "scopes", scopes);
	hl_cost_columns_write(&ledger, details, writer->out);
	hl_block_end_object(writer->out);
	hl_cost_columns_free(&ledger);
	free(tops);
	free(tally);
}

static size_t write_layer(const struct writer *writer, bool is_mapping, size_t room)
{
	const struct hl_details *details = writer->view->details;
	struct hl_html_sites sites = { &writer->report->stacks, is_mapping ? details->mappings : details,
		                       &details->history, is_mapping, room };

	hl_block_begin_object(writer->out, is_mapping ? "mappings" : "heap");
	size_t shortened = hl_html_write_stacks(&sites, writer->names, writer->out);
	hl_block_end_object(writer->out);
	return shortened;
}

static size_t write_details(const struct writer *writer, size_t room)
{
	const struct hl_details *details = writer->view->details;
	size_t shortened = write_layer(writer, false, room);

	if (details->mappings)
		shortened += write_layer(writer, true, room / ROOM_FOR_A_MAPPING);
	if (details->threading)
		write_threads(writer);
	write_residency(writer);
	write_time(writer);
	write_histograms(writer);
	write_growth(writer);
	write_depths(writer);
	return shortened;
}

size_t hl_html_write_process(struct hl_report *report, const struct hl_process *view,
                             struct hl_html_wishes wishes, struct hl_html_names *names, FILE *out)
{
	/* What only the page wants goes into a copy, as other outputs share the view. */
	struct hl_details details = view->details ? *view->details : (struct hl_details){ 0 };
	struct hl_process copy = *view;
	const struct writer writer = { report, &copy, names, out };
	bool is_one_run = view->details && !view->merged && !view->baseline && !view->at.asked.kind;
	bool finds_growth = is_one_run && details.history.moments.count && !report->options.growth;
	bool finds_globals = is_one_run && wishes.globals && !view->importer && !details.globals.is_listed;

	copy.details = view->details ? &details : NULL;
	if (finds_growth)
		hl_growth_find(&report->stacks, &copy, report->options.between, false);
	if (finds_globals)
		hl_globals_find(report, &copy);
	write_facts(&writer);
	write_words(&writer);

	size_t shortened = view->details ? write_details(&writer, wishes.room) : 0;
	for (int kind = 0; finds_growth && kind < HL_TREND_NONE; kind++)
		hl_details_free(details.growth.sites[kind]);
	if (finds_globals)
		hl_globals_free(&details.globals);
	return shortened;
}
