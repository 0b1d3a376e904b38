#include "report/write/json/objects.h"

#include "report/analyse/view/caveats.h"

#include <inttypes.h>

void hl_json_cost_members(struct hl_emitter *out, const struct hl_site_table *table,
                          const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		hl_emit_int_if(out, hl_cost_rows[cost].key, hl_sites_know(table, cost), costs->of[cost]);
}

void hl_json_write_costs(struct hl_emitter *out, const char *key, const struct hl_site_table *table,
                         const struct hl_costs *costs)
{
	hl_emit_object(out, key);
	hl_json_cost_members(out, table, costs);
	hl_emit_end_object(out);
}

/* In seconds, rounded to milliseconds. */
static void write_time_if(struct hl_emitter *out, const char *key, bool is_known, uint64_t nanoseconds)
{
	uint64_t milliseconds = (nanoseconds + 500000) / 1000000;

	if (is_known)
		hl_emit_real(out, key, (double)milliseconds / 1000);
	else
		hl_emit_null(out, key);
}

static void write_caveats(struct hl_emitter *out, const struct hl_view *view)
{
	struct hl_string_list caveats = { 0 };

	hl_caveats_of(view, &caveats);
	hl_emit_strings(out, "warnings", &caveats);
	hl_string_list_free(&caveats);
}

/* With `is_own`, the figure is this side's own, even in a difference. */
static void write_figure(struct hl_emitter *out, const char *key, const struct hl_view *view,
                         enum hl_figure_id id, bool is_own)
{
	int64_t value;
	bool is_known = is_own ? hl_view_own_figure(view, id, &value) : hl_view_figure(view, id, &value);

	hl_emit_int_if(out, key, is_known, value);
}

static void write_unseen_children(struct hl_emitter *out, const char *key,
                                  const struct hl_unseen_children *unseen)
{
	if (!unseen || !unseen->count) {
		hl_emit_null(out, key);
		return;
	}
	hl_emit_object(out, key);
	hl_emit_int(out, "count", unseen->count);
	hl_emit_int(out, "of_unknown_size", unseen->of_unknown_size);
	hl_emit_int_if(out, "peak_rss_bytes", unseen->count > unseen->of_unknown_size,
	               unseen->peak_rss_bytes);
	hl_emit_bool(out, "is_estimate", unseen->is_estimate);
	hl_emit_string(out, "name", unseen->name);
	hl_emit_end_object(out);
}

/* The columns of the record, and how the process began and ended. */
static void write_record_members(struct hl_emitter *out, const struct hl_view *view, bool is_own,
                                 bool for_page)
{
	const struct hl_process *process = view->process;
	int parent_pid = process ? process->profile.parent_pid : 0;

	hl_emit_string(out, "command", view->labels.command);
	if (!for_page) {
		hl_emit_string(out, "record",
		               process ? hl_process_shown_path(process, process->record_path) : NULL);
		hl_emit_string(out, "profile",
		               process && !process->bad_profile
		                       ? hl_process_shown_path(process, process->profile.path)
		                       : NULL);
	}
	hl_emit_int(out, "rank", view->id.rank);
	hl_emit_string(out, "host", view->id.host);
	hl_emit_int(out, "pid", view->id.pid);
	hl_emit_string(out, "job", view->id.job);
	write_time_if(out, "elapsed_s", hl_view_has_clock(view), view->elapsed_ns);
	write_figure(out, "allocs", view, HL_FIGURE_ALLOCS, is_own);
	write_figure(out, "frees", view, HL_FIGURE_FREES, is_own);
	write_figure(out, "peak_heap_bytes", view, HL_FIGURE_HELD, is_own);
	write_time_if(out, "peak_heap_time_s", hl_view_has_clock(view) && view->scope != HL_OF_SUM,
	              view->held_ns);
	write_figure(out, "live_heap_at_exit_bytes", view, HL_FIGURE_LIVE, is_own);
	write_figure(out, "vmhwm_bytes", view, HL_FIGURE_VMHWM, is_own);
	write_figure(out, "vmrss_at_exit_bytes", view, HL_FIGURE_VMRSS, is_own);
	hl_emit_int(out, "complete", view->is_complete);
	hl_emit_string(out, "state", view->labels.state);
	hl_emit_int_if(out, "exit_status", view->exit.has_status, view->exit.status);
	hl_emit_int_if(out, "signal", view->exit.signal, view->exit.signal);
	hl_emit_string(out, "ended_by", view->exit.by_parent ? "parent" : NULL);
	write_unseen_children(out, "unseen_children", process ? &process->unseen_children : NULL);
	if (view->scope == HL_OF_SUM)
		hl_emit_int(out, "merged", (int64_t)view->sum_count);
	hl_emit_int_if(out, "parent_pid", parent_pid > 0, parent_pid);
	hl_emit_int_if(out, "inherited_bytes", process && process->profile.path, view->inherited_bytes);
}

/* One side of a difference, with its own figures. */
static void write_side(struct hl_emitter *out, const char *key, const struct hl_view *side, bool for_page)
{
	if (!hl_emit_object_if(out, key, side->scope != HL_OF_NOTHING))
		return;
	write_record_members(out, side, true, for_page);
	hl_emit_end_object(out);
}

static void write_advice(struct hl_emitter *out, const char *key, const struct hl_profile_data *data)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < data->advice.count; i++) {
		hl_emit_object(out, NULL);
		hl_emit_string(out, "module", data->advice.items[i].module);
		hl_emit_string(out, "text", data->advice.items[i].text);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_suppressions(struct hl_emitter *out, const char *key, const struct hl_view *view)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < view->rule_uses.count; i++) {
		const struct hl_rule_use *use = &view->rule_uses.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "pattern", use->pattern);
		hl_emit_string(out, "source", hl_rule_source_names[use->source]);
		hl_emit_int(out, "bytes", use->bytes);
		hl_emit_int(out, "blocks", use->blocks);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_filter(struct hl_emitter *out, const char *key, const struct hl_filter *filter,
                         const struct hl_view *view)
{
	const struct hl_site_table *heap = hl_view_heap(view);

	hl_emit_object(out, key);
	hl_emit_strings(out, "functions", &filter->functions);
	hl_emit_strings(out, "modules", &filter->modules);
	hl_json_write_costs(out, "kept", heap, &heap->total);
	hl_json_write_costs(out, "whole", heap, &heap->unfiltered);
	if (!view->comparison && !hl_view_is_moment(view)) {
		hl_emit_int(out, "own_peak_at_least", view->own_peak.low);
		hl_emit_int(out, "own_peak_at_most", view->own_peak.high);
	}
	hl_emit_end_object(out);
}

static void write_moment(struct hl_emitter *out, const char *key, const struct hl_view *view)
{
	static const char *const kinds[] = {
		[HL_AT_TIME] = "time", [HL_AT_PEAK] = "peak", [HL_AT_END] = "end", [HL_AT_DUMP] = "dump"
	};

	if (!hl_emit_object_if(out, key, hl_view_is_moment(view)))
		return;
	hl_emit_string(out, "asked", kinds[view->at.asked.kind]);
	write_time_if(out, "time_s", view->scope != HL_OF_SUM, view->at.time_ns);
	if (view->at.dump)
		hl_emit_int(out, "dump", (int64_t)view->at.dump);
	write_time_if(out, "since_s", view->scope != HL_OF_SUM, view->at.since_ns);
	hl_emit_end_object(out);
}

static void write_residency(struct hl_emitter *out, const char *key, const struct hl_profile_data *data,
                            int which)
{
	const struct hl_residency *sample = &data->residency[which];

	if (!hl_emit_object_if(out, key, sample->time_ns))
		return;
	write_time_if(out, "time_s", true, sample->time_ns);
	hl_emit_int(out, "rss_bytes", (int64_t)sample->rss_bytes);
	hl_emit_int(out, "heap_in_use_bytes", (int64_t)sample->in_use_bytes);
	hl_emit_int(out, "allocator_free_bytes", (int64_t)sample->kept_bytes);
	hl_emit_int(out, "mapped_bytes", (int64_t)sample->mapped_bytes);
	hl_emit_int_if(out, "shared_bytes", data->knows_shared_bytes, (int64_t)sample->shared_bytes);
	hl_emit_int(out, "file_bytes", (int64_t)sample->file_bytes);
	hl_emit_int(out, "other_bytes", (int64_t)(sample->other_bytes + sample->header_bytes));
	hl_emit_int(out, "heapline_bytes", (int64_t)sample->own_bytes);
	hl_emit_int(out, "block_header_bytes", (int64_t)sample->header_bytes);
	hl_emit_int(out, "heap_bytes", (int64_t)sample->heap_bytes);
	hl_emit_bool(out, "complete", !sample->flags);
	hl_emit_end_object(out);
}

static void write_footprint(struct hl_emitter *out, const char *key, const struct hl_footprint *footprint)
{
	if (!hl_emit_object_if(out, key, footprint->private_bytes))
		return;
	hl_emit_int(out, "bytes", footprint->private_bytes);
	for (int part = 0; part < HL_PART_COUNT; part++)
		hl_emit_int(out, hl_part_rows[part].key, footprint->parts[part]);
	hl_emit_number(out, "explained_share", "%.4f",
	               (double)hl_footprint_explained(footprint) / (double)footprint->private_bytes);
	hl_emit_end_object(out);
}

static void write_allocators(struct hl_emitter *out, const char *key, const struct hl_profile_data *data)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < data->allocators.count; i++) {
		const struct hl_allocator_entry *allocator = &data->allocators.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "family", allocator->family);
		hl_emit_string(out, "binary", allocator->binary);
		hl_emit_string(out, "outcome", hl_outcome_rows[allocator->outcome].key);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_python(struct hl_emitter *out, const char *key, const struct hl_profile_data *data)
{
	static const char *const keys[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                           [HL_DOMAIN_RAW] = "raw",
		                                           [HL_DOMAIN_MEM] = "mem",
		                                           [HL_DOMAIN_OBJ] = "obj" };
	char version[16];
	struct hl_strbuf text = HL_TEXT(version);

	if (!hl_emit_object_if(out, key, data->python.is_read))
		return;
	hl_python_add_version(&text, data->python.version);
	hl_emit_string(out, "version", data->python.version ? version : NULL);
	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--)
		hl_json_write_costs(out, keys[domain], data->tables[HL_SPACE_HEAP],
		                    &data->python.by_domain[domain]);
	hl_emit_end_object(out);
}

static void write_dumps(struct hl_emitter *out, const char *key, const struct hl_dumps *dumps)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		hl_emit_object(out, NULL);
		hl_emit_int(out, "number", dump->number);
		hl_emit_seconds(out, "time_s", dump->entry.time_ns);
		hl_emit_string(out, "reason", dump->reason);
		hl_emit_string(out, "label", dump->label);
		hl_emit_int(out, "heap_bytes", (int64_t)dump->entry.heap_bytes);
		hl_emit_int(out, "peak_bytes", (int64_t)dump->entry.peak_bytes);
		hl_emit_int(out, "allocs", (int64_t)dump->entry.allocs);
		hl_emit_int(out, "frees", (int64_t)dump->entry.frees);
		hl_emit_int_unless_negative(out, "rss_bytes", dump->entry.rss_bytes);
		hl_emit_int_unless_negative(out, "virtual_bytes", dump->entry.virtual_bytes);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_stack_usage(struct hl_emitter *out, const struct hl_stacks *stacks,
                              const struct hl_thread_stack_usage *usage)
{
	hl_emit_object(out, NULL);
	hl_emit_string(out, "thread", usage->thread_name);
	hl_emit_int(out, "tid", usage->entry.tid);
	hl_emit_int(out, "bytes", (int64_t)usage->entry.bytes);
	hl_emit_int_if(out, "stack_bytes", usage->entry.stack_bytes, (int64_t)usage->entry.stack_bytes);
	hl_emit_seconds(out, "time_s", usage->entry.time_ns);
	hl_emit_array(out, "frames");
	for (uint32_t i = 0; i < usage->entry.frame_count; i++) {
		const struct hl_frame *frame = hl_stacks_frame(stacks, usage->frames[i].frame);
		if (frame->marker)
			continue;
		hl_emit_object(out, NULL);
		hl_json_frame_members(out, frame, true);
		hl_emit_int_if(out, "bytes", usage->frames[i].bytes, (int64_t)usage->frames[i].bytes);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
	hl_emit_end_object(out);
}

static void write_globals(struct hl_emitter *out, const char *key, const struct hl_globals *globals)
{
	static const char *const kinds[] = { "writable", "constant", "thread_local" };

	hl_emit_object(out, key);
	hl_emit_int(out, "count", globals->count);
	hl_emit_object(out, "bytes");
	for (int kind = 0; kind < HL_VARIABLE_KINDS; kind++)
		hl_emit_int(out, kinds[kind], globals->bytes[kind]);
	hl_emit_end_object(out);
	hl_emit_array(out, "largest");
	for (size_t i = 0; i < globals->largest.count; i++) {
		const struct hl_variable *variable = &globals->largest.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "name", variable->name);
		hl_emit_int(out, "bytes", variable->bytes);
		hl_emit_string(out, "kind", kinds[variable->kind]);
		hl_emit_string(out, "file", variable->file);
		hl_emit_int_if(out, "line", variable->line, variable->line);
		hl_emit_string(out, "module", variable->module);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
	hl_emit_strings(out, "warnings", &globals->caveats);
	hl_emit_end_object(out);
}

void hl_json_process_members(struct hl_emitter *out, const struct hl_report_options *options,
                             const struct hl_view *view, bool for_page)
{
	const struct hl_profile_data *data = view->data;

	write_record_members(out, view, false, for_page);
	hl_emit_int_if(out, "unseen_bytes", view->unseen.is_known, view->unseen.most_bytes);
	hl_emit_bool(out, "unseen_estimated", view->unseen.is_estimate);
	if (!for_page)
		write_caveats(out, view);
	if (hl_options_want_moments(options))
		write_moment(out, "at", view);
	if (view->comparison == HL_COMPARES_MOMENTS)
		write_moment(out, "from", view->old);
	if (view->comparison) {
		write_side(out, "old", view->old, for_page);
		write_side(out, "new", view, for_page);
	}
	if (!data)
		return;
	hl_emit_bool(out, "partial", hl_view_is_partial(view));
	if (view->comparison)
		hl_emit_string(out, "difference", view->labels.difference);
	if (hl_view_is_filtered(view))
		write_filter(out, "filter", &options->filter, view);
	const struct hl_site_table *heap = hl_view_heap(view);
	hl_emit_int(out, "suppressed_bytes", heap->suppressed_total.of[HL_COST_LIVE_BYTES]);
	hl_emit_int(out, "suppressed_blocks", heap->suppressed_total.of[HL_COST_LIVE_BLOCKS]);
	write_suppressions(out, "suppressions", view);
	hl_emit_bool(out, "estimated", heap->is_sampled);
	if (heap->is_sampled)
		hl_json_write_costs(out, "exact", heap, &heap->exact);
	write_python(out, "python", data);
	write_allocators(out, "allocators", data);
	hl_emit_bool(out, "sizes_recorded", !data->histograms.lacks_sizes);
	hl_emit_bool(out, "reallocs_recorded", !data->histograms.lacks_reallocs);
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++)
		hl_emit_bool(out, hl_space_rows[space].recorded_key, data->tables[space]);
	write_footprint(out, "footprint", &view->footprint);
	write_residency(out, "rss_highest", data, HL_RESIDENCY_HIGHEST);
	write_residency(out, "rss_latest", data, HL_RESIDENCY_LATEST);
	write_dumps(out, "dumps", &data->dumps);
	if (!for_page) {
		hl_emit_array(out, "stack_use");
		for (size_t i = 0; i < data->stack_usage.count; i++)
			write_stack_usage(out, view->stacks, &data->stack_usage.items[i]);
		hl_emit_end_array(out);
	}
	if (view->globals.is_listed)
		write_globals(out, "globals", &view->globals);
	write_advice(out, "advice", data);
}

void hl_json_frame_members(struct hl_emitter *out, const struct hl_frame *frame, bool with_inlined)
{
	static const char *const owners[] = {
		[HL_OWNER_USER] = "user", [HL_OWNER_ALLOCATOR] = "allocator", [HL_OWNER_SKIPPED] = "skipped"
	};

	hl_emit_string(out, "function", frame->marker ? HL_GAP_LABEL : frame->function);
	hl_emit_string(out, "file", frame->file);
	hl_emit_int_if(out, "line", frame->line, frame->line);
	hl_emit_string(out, "module", frame->module);
	if (with_inlined)
		hl_emit_bool(out, "inlined", frame->inlined);
	if (frame->priority != HL_PRIORITY_NATIVE)
		hl_emit_bool(out, "python", true);
	if (frame->owner)
		hl_emit_string(out, "owner", owners[frame->owner]);
	if (frame->address)
		hl_emit_string_and_free(out, "address", hl_format("0x%" PRIx64, frame->address));
	if (frame->absolute)
		hl_emit_bool(out, "absolute", true);
	if (frame->old)
		hl_emit_bool(out, "old", true);
}
