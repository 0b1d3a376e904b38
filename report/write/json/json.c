/* --json and --lua. The document is streamed, one process at a time. Frames come last, when it is known
 * which of them the sites use. */
#include "report/write/exporters.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/group_sums.h"
#include "report/analyse/view/open.h"
#include "report/util/progress.h"
#include "report/write/json/objects.h"

#include <inttypes.h>

enum { FORMAT = 1, INDENT = 2 };

/* In the compact style, these values start a line, with so many spaces before them. */
enum { TOP_MARGIN, TOP_ROW_MARGIN, LIST_MARGIN, ROW_MARGIN };

struct json_writer {
	struct hl_emitter *out;
	const struct hl_stacks *stacks;
	struct hl_set frames; /* the ids of the frames in use, in the order of the document's "frames" */
	bool has_tree;
	struct hl_set nodes;     /* of struct tree_node, in the order of the document's "nodes" */
	HL_ARRAY(uint32_t) path; /* write_node's scratch space */
};

struct tree_node {
	uint32_t node;
	uint32_t parent, frame; /* in the document: an index + 1, or 0 */
	enum hl_marker marker;  /* of its stack */
};

static void open_list(struct hl_emitter *out, const char *key, int margin)
{
	hl_emit_break(out, margin);
	hl_emit_array(out, key);
}

static void open_row(struct hl_emitter *out, int margin)
{
	hl_emit_break(out, margin);
	hl_emit_object(out, NULL);
}

/* Every marker ends its stack, except a gap, which is written as a frame. */
static bool is_end(enum hl_marker marker)
{
	return marker && marker != HL_MARKER_GAP;
}

/* A stack as a list of frames. Returns the stack's marker. */
static enum hl_marker write_frame_list(struct json_writer *writer, uint32_t innermost)
{
	enum hl_marker marker = HL_MARKER_NONE;

	hl_emit_tuple(writer->out, "stack");
	for (uint32_t id = innermost; id;) {
		const struct hl_node *node = hl_stacks_node(writer->stacks, id);
		id = node->parent;
		enum hl_marker own = hl_stacks_frame(writer->stacks, node->frame)->marker;
		marker = own ? own : marker;
		if (is_end(own))
			break;
		hl_emit_int(writer->out, NULL, hl_set_add(&writer->frames, &node->frame) - 1);
	}
	hl_emit_end_array(writer->out);
	return marker;
}

/* A stack as a node of the tree, which gains the nodes that it lacks. Returns the stack's marker. */
static enum hl_marker write_node(struct json_writer *writer, uint32_t innermost)
{
	enum hl_marker marker = HL_MARKER_NONE;
	uint32_t known = 0;

	for (uint32_t id = innermost; id && !known && !is_end(marker);
	     id = hl_stacks_node(writer->stacks, id)->parent) {
		known = hl_set_find(&writer->nodes, &id);
		marker = known ? ((const struct tree_node *)hl_set_at(&writer->nodes, known))->marker
		               : hl_stacks_innermost(writer->stacks, id)->marker;
		if (!known && !is_end(marker))
			HL_PUSH(writer->path, id);
	}
	while (writer->path.count) {
		uint32_t id = writer->path.items[--writer->path.count];
		uint32_t frame = hl_set_add(&writer->frames, &hl_stacks_node(writer->stacks, id)->frame);
		struct tree_node *node = hl_set_entry(&writer->nodes, &id);
		if (hl_stacks_innermost(writer->stacks, id)->marker)
			marker = HL_MARKER_GAP;
		*node = (struct tree_node){ id, known, frame, marker };
		known = (uint32_t)writer->nodes.count;
	}
	hl_emit_int_if(writer->out, "node", known, (int64_t)known - 1);
	return marker;
}

static void write_stack(struct json_writer *writer, uint32_t innermost)
{
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "cut",
		[HL_MARKER_BROKEN] = "broken",
		[HL_MARKER_UNRECORDED] = "unrecorded",
		[HL_MARKER_INHERITED] = "inherited",
		[HL_MARKER_NO_PYTHON] = "outside_python",
		[HL_MARKER_GAP] = "shortened",
	};
	enum hl_marker marker =
		writer->has_tree ? write_node(writer, innermost) : write_frame_list(writer, innermost);

	if (marker)
		hl_emit_string(writer->out, "marker", markers[marker]);
}

static void write_group(struct json_writer *writer, enum hl_space space, uint32_t id)
{
	const struct hl_group *group = hl_stacks_group(writer->stacks, id);

	if (space == HL_SPACE_POOLS)
		hl_emit_string(writer->out, "pool", group ? group->pool : NULL);
	else if (space == HL_SPACE_MAPPINGS)
		hl_emit_string(writer->out, "kind", group ? hl_mapping_group_rows[group->mapping].key : NULL);
}

static void write_pools(struct json_writer *writer, const struct hl_view *view)
{
	struct hl_group_sums sums = hl_group_sums_of(view, HL_SPACE_POOLS);

	open_list(writer->out, "pools", LIST_MARGIN);
	for (size_t i = 0; i < sums.count; i++) {
		open_row(writer->out, ROW_MARGIN);
		write_group(writer, HL_SPACE_POOLS, sums.items[i].group);
		hl_emit_int_unless_negative(writer->out, "own_peak_bytes", sums.items[i].own_peak);
		hl_json_cost_members(writer->out, view->data->tables[HL_SPACE_POOLS], &sums.items[i].costs);
		hl_emit_end_object(writer->out);
	}
	hl_emit_end_array(writer->out);
	free(sums.items);
}

static void write_sites(struct json_writer *writer, const struct hl_site_table *table)
{
	struct hl_emitter *out = writer->out;

	if (!table || !table->sites.count)
		return;

	struct hl_blame *blame = hl_blame_new(writer->stacks, table);
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		struct hl_costs suppressed = hl_sites_suppressed_at(table, site->node);
		uint32_t blamed = hl_blame_line_frame(blame, hl_blame_line_of(blame, i));
		open_row(out, ROW_MARGIN);
		write_stack(writer, site->node);
		write_group(writer, table->space, hl_stacks_node(writer->stacks, site->node)->group);
		if (hl_stacks_frame(writer->stacks, blamed)->marker)
			hl_emit_null(out, "place");
		else
			hl_emit_int(out, "place", hl_set_add(&writer->frames, &blamed) - 1);
		hl_json_cost_members(out, table, &site->costs);
		if (!hl_costs_are_zero(&suppressed)) {
			hl_emit_int(out, "suppressed_blocks", suppressed.of[HL_COST_LIVE_BLOCKS]);
			hl_emit_int(out, "suppressed_bytes", suppressed.of[HL_COST_LIVE_BYTES]);
		}
		hl_emit_end_object(out);
		hl_progress("Writing JSON", i, table->sites.count);
	}
	hl_blame_free(blame);
}

static void write_trend_sites(struct json_writer *writer, const struct hl_growth_table *table,
                              enum hl_trend_kind kind)
{
	struct hl_emitter *out = writer->out;

	for (size_t i = 0; i < table->gains.count; i++) {
		const struct hl_site *site = hl_sites_at(table->sites, i);
		open_row(out, ROW_MARGIN);
		write_stack(writer, site->node);
		write_group(writer, table->sites->space, hl_stacks_node(writer->stacks, site->node)->group);
		hl_emit_string(out, "trend", hl_trend_name(kind));
		hl_emit_bool(out, "freed_at_exit", kind == HL_TREND_FREED);
		for (enum hl_space space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
			hl_emit_bool(out, hl_space_rows[space].growth_key, space == table->sites->space);
		hl_emit_number(out, "bytes_per_s", "%.3f",
		               (double)table->gains.items[i] / HL_GROWTH_PERIOD_S);
		hl_emit_int(out, "live_bytes", site->costs.of[HL_COST_LIVE_BYTES]);
		hl_emit_end_object(out);
	}
}

static void write_growth(struct json_writer *writer, const struct hl_growth *growth)
{
	struct hl_emitter *out = writer->out;

	hl_emit_break(out, LIST_MARGIN);
	hl_emit_object(out, "growth");
	hl_emit_number(out, "from_s", "%s", hl_seconds(growth->from_ns).text);
	hl_emit_number(out, "to_s", "%s", hl_seconds(growth->to_ns).text);
	hl_emit_int(out, "moments", (int64_t)growth->points);
	hl_emit_number(out, "unseen_bytes_per_s", "%.0f", growth->unseen_bytes_per_s);
	hl_emit_array(out, "sites");
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		for (int space = 0; space < HL_SPACE_COUNT; space++)
			write_trend_sites(writer, &growth->tables[kind][space], kind);
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_timeline(struct hl_emitter *out, const struct hl_profile_data *data)
{
	open_list(out, "timeline", LIST_MARGIN);
	for (size_t i = 0; data && i < data->timeline.count; i++) {
		const struct hl_point *point = &data->timeline.items[i];
		open_row(out, ROW_MARGIN);
		hl_emit_number(out, "time_s", "%" PRIu64 ".%09" PRIu64, point->time_ns / 1000000000,
		               point->time_ns % 1000000000);
		hl_emit_int_unless_negative(out, "heap_bytes", (int64_t)point->heap_bytes);
		hl_emit_int_unless_negative(out, "heap_max_bytes", (int64_t)point->heap_max_bytes);
		hl_emit_int_unless_negative(out, "mapped_max_bytes", point->mapped_max_bytes);
		hl_emit_int_unless_negative(out, "rss_max_bytes", point->rss_max_bytes);
		hl_emit_int_unless_negative(out, "virtual_max_bytes", point->virtual_max_bytes);
		hl_emit_int_unless_negative(out, "allocs", (int64_t)point->allocs);
		hl_emit_int_unless_negative(out, "frees", (int64_t)point->frees);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_sizes(struct hl_emitter *out, const struct hl_profile_data *data)
{
	open_list(out, "sizes", LIST_MARGIN);
	for (uint32_t bucket = 0; data && bucket < HL_SIZE_BUCKETS; bucket++) {
		if (!data->histograms.sizes[bucket])
			continue;
		open_row(out, ROW_MARGIN);
		hl_emit_number(out, "min_bytes", "%" PRIu64,
		               bucket ? hl_size_bucket_limit(bucket - 1) + 1 : 0);
		hl_emit_number(out, "max_bytes", "%" PRIu64, hl_size_bucket_limit(bucket));
		hl_emit_int(out, "allocs", data->histograms.sizes[bucket]);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_reallocs(struct hl_emitter *out, const int64_t *calls)
{
	open_list(out, "reallocs", LIST_MARGIN);
	for (uint32_t jump = 0; calls && jump < HL_REALLOC_JUMPS; jump++) {
		if (!calls[jump])
			continue;
		open_row(out, ROW_MARGIN);
		hl_emit_int(out, "old_min_bytes", hl_size_class_first(jump / HL_SIZE_CLASSES));
		hl_emit_int(out, "old_max_bytes", hl_size_class_last(jump / HL_SIZE_CLASSES));
		hl_emit_int(out, "new_min_bytes", hl_size_class_first(jump % HL_SIZE_CLASSES));
		hl_emit_int(out, "new_max_bytes", hl_size_class_last(jump % HL_SIZE_CLASSES));
		hl_emit_int(out, "reallocs", calls[jump]);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_process(struct json_writer *writer, const struct hl_report_options *options,
                          const struct hl_view *view)
{
	const struct hl_profile_data *data = view->data;
	struct hl_emitter *out = writer->out;

	open_row(out, TOP_ROW_MARGIN);
	hl_json_process_members(out, options, view, false);
	if (view->growth.is_known)
		write_growth(writer, &view->growth);
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		open_list(out, hl_space_rows[space].sites_key, LIST_MARGIN);
		write_sites(writer, data ? data->tables[space] : NULL);
		hl_emit_end_array(out);
	}
	write_pools(writer, view);
	write_timeline(out, data);
	write_sizes(out, data);
	write_reallocs(out, data ? data->histograms.reallocs : NULL);
	open_list(out, "threads", LIST_MARGIN);
	if (data && data->threading)
		hl_json_write_threads(out, view);
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_nodes(struct hl_emitter *out, const struct hl_set *nodes)
{
	open_list(out, "nodes", TOP_MARGIN);
	for (size_t id = 1; id <= nodes->count; id++) {
		const struct tree_node *node = hl_set_at(nodes, id);
		hl_emit_break(out, TOP_ROW_MARGIN);
		hl_emit_tuple(out, NULL);
		hl_emit_int(out, NULL, node->frame - 1);
		hl_emit_int_if(out, NULL, node->parent, (int64_t)node->parent - 1);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
}

static void write_frames(struct hl_emitter *out, const struct hl_stacks *stacks, const struct hl_set *frames)
{
	open_list(out, "frames", TOP_MARGIN);
	for (size_t id = 1; id <= frames->count; id++) {
		open_row(out, TOP_ROW_MARGIN);
		hl_json_frame_members(out, hl_stacks_frame(stacks, *(const uint32_t *)hl_set_at(frames, id)),
		                      true);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

void hl_json_write_warnings(struct hl_emitter *out, const struct hl_report *report)
{
	struct hl_string_list texts = { 0 };

	hl_diagnostics_texts(&report->run.diagnostics, HL_SEVERITY_ERROR, &texts);
	hl_diagnostics_texts(&report->run.diagnostics, HL_SEVERITY_NOTE, &texts);
	hl_diagnostics_texts(&report->job.warnings, HL_SEVERITY_WARNING, &texts);
	hl_string_list_add_all(&texts, &report->warnings);
	hl_owners_note_unmatched(report->owners, &texts);
	hl_emit_strings(out, "warnings", &texts);
	hl_string_list_free(&texts);
}

void hl_json_budget_members(struct hl_emitter *out, const struct hl_budget_result *result)
{
	hl_emit_string(out, "option", result->budget->option);
	hl_emit_string(out, "budget", result->budget->text);
	hl_emit_string(out, "verdict", hl_budget_status_names[result->status]);
	hl_emit_string(out, "process", result->process);
	hl_emit_int_if(out, "value", result->process, result->measured.figure);
	hl_emit_int_if(out, "at_most", result->process, result->measured.bounds.high);
	hl_emit_int_if(out, "limit", result->process, result->limit);
	hl_emit_bool(out, "estimated", result->is_estimate);
	hl_emit_strings(out, "doubts", &result->blockers);
}

static void write_budgets(struct hl_emitter *out, const struct hl_budget_results *results)
{
	open_list(out, "budgets", TOP_MARGIN);
	for (size_t i = 0; i < results->count; i++) {
		hl_emit_object(out, NULL);
		hl_json_budget_members(out, &results->items[i]);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

/* A flag that the command line does not give is negative; the setting that the run recorded then decides. */
static bool is_on(struct hl_report *report, int flag, enum hl_option_id recorded)
{
	if (flag >= 0)
		return flag;
	return hl_view_setting(hl_view_open_main(report), recorded);
}

static void write_document(struct hl_report *report, struct hl_emitter *out)
{
	struct json_writer writer = { out, &report->stacks, HL_SET(uint32_t, uint32_t),
		                      .nodes = HL_SET(uint32_t, struct tree_node) };
	size_t count;

	out->indent = is_on(report, report->options.indent, HL_OPT_OUTPUT_INDENT) ? INDENT : 0;
	writer.has_tree = is_on(report, report->options.stack_tree, HL_OPT_OUTPUT_STACK_TREE);

	struct hl_subject *subjects = hl_view_subjects(report, &count);
	hl_emit_object(out, NULL);
	hl_emit_int(out, "format", FORMAT);
	open_list(out, "processes", TOP_MARGIN);
	for (size_t i = 0; i < count && !ferror(out->stream); i++) {
		write_process(&writer, &report->options, hl_view_open(report, &subjects[i]));
		hl_view_close(report, &subjects[i]);
	}
	hl_emit_end_array(out);
	if (writer.has_tree)
		write_nodes(out, &writer.nodes);
	write_frames(out, writer.stacks, &writer.frames);
	hl_emit_break(out, TOP_MARGIN);
	hl_json_write_warnings(out, report);
	if (report->budget_results.count)
		write_budgets(out, &report->budget_results);
	hl_emit_end_object(out);
	hl_set_clear(&writer.frames);
	hl_set_clear(&writer.nodes);
	free(writer.path.items);
}

int hl_write_json(const struct hl_export *file)
{
	write_document(file->report, &(struct hl_emitter){ .stream = file->out });
	return 0;
}

int hl_write_lua(const struct hl_export *file)
{
	fputs("-- heapline's JSON as a table. Indexes into frames and nodes count from 0.\n"
	      "heaplineProfile = ",
	      file->out);
	write_document(file->report, &(struct hl_emitter){ .stream = file->out, .is_lua = true });
	fputs("return heaplineProfile\n", file->out);
	return 0;
}
