#include "report/write/json/objects.h"

#include "report/analyse/view/caveats.h"
#include "report/model/unseen.h"

#include <inttypes.h>

const char *hl_json_cost_key(enum hl_cost cost)
{
	static const char *const keys[HL_COST_COUNT] = {
		[HL_COST_ALLOCS] = "allocs",
		[HL_COST_ALLOCATED_BYTES] = "allocated_bytes",
		[HL_COST_REQUESTED_BYTES] = "requested_bytes",
		[HL_COST_TEMPORARY] = "temporary",
		[HL_COST_PEAK_BYTES] = "peak_bytes",
		[HL_COST_PEAK_BLOCKS] = "peak_blocks",
		[HL_COST_LEAKED_BLOCKS] = "leaked_blocks",
		[HL_COST_LEAKED_BYTES] = "leaked_bytes",
	};

	return keys[cost];
}

void hl_json_cost_members(struct hl_emitter *out, const struct hl_details *details,
                          const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		hl_emit_int_if(out, hl_json_cost_key(cost), hl_details_know(details, cost), costs->of[cost]);
}

void hl_json_write_costs(struct hl_emitter *out, const char *key, const struct hl_details *details,
                         const struct hl_costs *costs)
{
	hl_emit_object(out, key);
	hl_json_cost_members(out, details, costs);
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

static void write_caveats(struct hl_emitter *out, const struct hl_process *process)
{
	struct hl_string_list notes = { 0 };

	hl_caveats_of(process, &notes);
	hl_emit_strings(out, "warnings", &notes);
	hl_string_list_free(&notes);
}

static void write_figure(struct hl_emitter *out, const char *key, const struct hl_process *process,
                         enum hl_figure_id id)
{
	int64_t value = 0;
	bool is_known = hl_process_figure(process, id, &value);

	hl_emit_int_if(out, key, is_known, value);
}

static void write_unseen_children(struct hl_emitter *out, const char *key,
                                  const struct hl_unseen_children *unseen)
{
	if (!hl_emit_object_if(out, key, unseen->count))
		return;
	hl_emit_int(out, "count", unseen->count);
	hl_emit_int(out, "of_unknown_size", unseen->of_unknown_size);
	hl_emit_int_if(out, "peak_rss_bytes", unseen->count > unseen->of_unknown_size,
	               unseen->peak_rss_bytes);
	hl_emit_bool(out, "is_estimate", unseen->is_estimate);
	hl_emit_string(out, "name", unseen->name);
	hl_emit_end_object(out);
}

/* The columns of the record, and how the process began and ended. */
static void write_record_members(struct hl_emitter *out, const struct hl_process *process, bool for_page)
{
	const struct hl_record *record = &process->record;
	const struct hl_profile_facts *profile = &process->profile;
	bool has_times = !hl_process_is_snapshot(process);

	hl_emit_string(out, "command", profile->command ? profile->command : process->program);
	if (!for_page) {
		hl_emit_string(out, "record", hl_process_shown_path(process, process->record_path));
		hl_emit_string(out, "profile",
		               process->bad_profile ? NULL : hl_process_shown_path(process, profile->path));
	}
	hl_emit_int(out, "rank", record->rank);
	hl_emit_string(out, "host", record->host);
	hl_emit_int(out, "pid", record->pid);
	hl_emit_string(out, "job", record->job);
	write_time_if(out, "elapsed_s", has_times, record->elapsed_ns);
	write_figure(out, "allocs", process, HL_FIGURE_ALLOCS);
	write_figure(out, "frees", process, HL_FIGURE_FREES);
	write_figure(out, "peak_heap_bytes", process, HL_FIGURE_PEAK);
	write_time_if(out, "peak_heap_time_s", has_times && !process->merged, record->peak_time_ns);
	write_figure(out, "live_heap_at_exit_bytes", process, HL_FIGURE_LIVE);
	write_figure(out, "vmhwm_bytes", process, HL_FIGURE_VMHWM);
	write_figure(out, "vmrss_at_exit_bytes", process, HL_FIGURE_VMRSS);
	hl_emit_int(out, "complete", record->complete);
	hl_emit_string(out, "state", hl_process_state(process));
	hl_emit_int_if(out, "exit_status", process->exit.has_status, process->exit.status);
	hl_emit_int_if(out, "signal", process->exit.signal, process->exit.signal);
	hl_emit_string(out, "ended_by", process->exit.by_parent ? "parent" : NULL);
	write_unseen_children(out, "unseen_children", &process->unseen_children);
	if (process->merged)
		hl_emit_int(out, "merged", (int64_t)process->merged);
	hl_emit_int_if(out, "parent_pid", profile->parent_pid > 0, profile->parent_pid);
	hl_emit_int_if(out, "inherited_bytes", profile->path, profile->inherited_bytes);
}

/* One side of a difference, with its own figures. */
static void write_side(struct hl_emitter *out, const char *key, struct hl_process side, bool for_page)
{
	if (!hl_emit_object_if(out, key, !side.absent))
		return;
	side.baseline = NULL;
	write_record_members(out, &side, for_page);
	hl_emit_end_object(out);
}

static void write_advice(struct hl_emitter *out, const char *key, const struct hl_details *details)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < details->advice.count; i++) {
		hl_emit_object(out, NULL);
		hl_emit_string(out, "module", details->advice.items[i].module);
		hl_emit_string(out, "text", details->advice.items[i].text);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_suppressions(struct hl_emitter *out, const char *key, const struct hl_details *details)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < details->rule_uses.count; i++) {
		const struct hl_rule_use *use = &details->rule_uses.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "pattern", use->pattern);
		hl_emit_string(out, "source", hl_rule_source_name(use->source));
		hl_emit_int(out, "bytes", use->bytes);
		hl_emit_int(out, "blocks", use->blocks);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_filter(struct hl_emitter *out, const char *key, const struct hl_filter *filter,
                         const struct hl_process *view)
{
	const struct hl_details *details = view->details;

	hl_emit_object(out, key);
	hl_emit_strings(out, "functions", &filter->functions);
	hl_emit_strings(out, "modules", &filter->modules);
	hl_json_write_costs(out, "kept", details, &details->total);
	hl_json_write_costs(out, "whole", details, &details->filter.whole);
	if (!details->difference && !view->at.asked.kind) {
		hl_emit_int(out, "own_peak_at_least", details->filter.own_peak.low);
		hl_emit_int(out, "own_peak_at_most", details->filter.own_peak.high);
	}
	hl_emit_end_object(out);
}

static void write_moment(struct hl_emitter *out, const char *key, const struct hl_process *view)
{
	static const char *const kinds[] = { [HL_WHEN_TIME] = "time",
		                             [HL_WHEN_PEAK] = "peak",
		                             [HL_WHEN_END] = "end",
		                             [HL_WHEN_DUMP] = "dump" };

	hl_emit_object(out, key);
	hl_emit_string(out, "asked", kinds[view->at.asked.kind]);
	write_time_if(out, "time_s", !view->merged, view->at.time_ns);
	if (view->at.dump)
		hl_emit_int(out, "dump", (int64_t)view->at.dump);
	write_time_if(out, "since_s", !view->merged, view->at.since_ns);
	hl_emit_end_object(out);
}

static void write_residency(struct hl_emitter *out, const char *key, const struct hl_residency *sample)
{
	if (!hl_emit_object_if(out, key, sample->time_ns))
		return;
	write_time_if(out, "time_s", true, sample->time_ns);
	hl_emit_int(out, "rss_bytes", (int64_t)sample->rss_bytes);
	hl_emit_int(out, "heap_in_use_bytes", (int64_t)sample->in_use_bytes);
	hl_emit_int(out, "allocator_free_bytes", (int64_t)sample->kept_bytes);
	hl_emit_int(out, "mapped_bytes", (int64_t)sample->mapped_bytes);
	hl_emit_int(out, "file_bytes", (int64_t)sample->file_bytes);
	hl_emit_int(out, "other_bytes", (int64_t)(sample->other_bytes + sample->header_bytes));
	hl_emit_int(out, "heapline_bytes", (int64_t)sample->own_bytes);
	hl_emit_int(out, "block_header_bytes", (int64_t)sample->header_bytes);
	hl_emit_int(out, "heap_bytes", (int64_t)sample->heap_bytes);
	hl_emit_bool(out, "complete", !sample->flags);
	hl_emit_end_object(out);
}

static void write_python(struct hl_emitter *out, const char *key, const struct hl_details *details)
{
	static const char *const keys[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                           [HL_DOMAIN_RAW] = "raw",
		                                           [HL_DOMAIN_MEM] = "mem",
		                                           [HL_DOMAIN_OBJ] = "obj" };
	char version[16];
	struct hl_strbuf text = HL_TEXT(version);

	if (!hl_emit_object_if(out, key, details->python.is_read))
		return;
	hl_python_add_version(&text, details->python.version);
	hl_emit_string(out, "version", details->python.version ? version : NULL);
	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--)
		hl_json_write_costs(out, keys[domain], details, &details->python.by_domain[domain]);
	hl_emit_end_object(out);
}

void hl_json_process_members(struct hl_emitter *out, const struct hl_report *report,
                             const struct hl_process *view, bool for_page)
{
	const struct hl_details *details = view->details;
	struct hl_unseen unseen = hl_unseen_of(view, &report->run);

	write_record_members(out, view, for_page);
	hl_emit_int_if(out, "unseen_bytes", unseen.is_known, unseen.most_bytes);
	hl_emit_bool(out, "unseen_estimated", unseen.is_estimate);
	if (!for_page)
		write_caveats(out, view);
	if (hl_options_want_moments(&report->options)) {
		if (view->at.asked.kind)
			write_moment(out, "at", view);
		else
			hl_emit_null(out, "at");
	}
	if (view->is_interval)
		write_moment(out, "from", view->baseline);
	if (view->baseline) {
		write_side(out, "old", *view->baseline, for_page);
		write_side(out, "new", *view, for_page);
	}
	if (!details)
		return;
	hl_emit_bool(out, "partial", hl_process_is_partial(view));
	if (details->difference)
		hl_emit_string(out, "difference", details->difference);
	if (details->filter.applied)
		write_filter(out, "filter", &report->options.filter, view);
	struct hl_costs suppressed = hl_details_suppressed(details);
	hl_emit_int(out, "suppressed_bytes", suppressed.of[HL_COST_LEAKED_BYTES]);
	hl_emit_int(out, "suppressed_blocks", suppressed.of[HL_COST_LEAKED_BLOCKS]);
	write_suppressions(out, "suppressions", details);
	hl_emit_bool(out, "estimated", details->is_sampled);
	if (details->is_sampled)
		hl_json_write_costs(out, "exact", details, &details->exact);
	write_python(out, "python", details);
	hl_emit_bool(out, "sizes_recorded", !details->histograms.lacks_sizes);
	hl_emit_bool(out, "reallocs_recorded", !details->histograms.lacks_reallocs);
	hl_emit_bool(out, "mmap_recorded", details->mappings);
	write_residency(out, "rss_highest", &details->residency[HL_RESIDENCY_HIGHEST]);
	write_residency(out, "rss_latest", &details->residency[HL_RESIDENCY_LATEST]);
	hl_json_list_members(out, &report->stacks, details, for_page);
	write_advice(out, "advice", details);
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

void hl_json_budget_members(struct hl_emitter *out, const struct hl_verdict *verdict)
{
	hl_emit_string(out, "option", verdict->budget->option);
	hl_emit_string(out, "budget", verdict->budget->text);
	hl_emit_string(out, "verdict", hl_outcome_name(verdict->outcome));
	hl_emit_string(out, "process", verdict->process);
	hl_emit_int_if(out, "value", verdict->process, verdict->reading.figure);
	hl_emit_int_if(out, "at_most", verdict->process, verdict->reading.bounds.high);
	hl_emit_int_if(out, "limit", verdict->process, verdict->limit);
	hl_emit_bool(out, "estimated", verdict->is_estimate);
	hl_emit_strings(out, "doubts", &verdict->doubts);
}
