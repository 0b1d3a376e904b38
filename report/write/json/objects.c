#include "report/write/json/objects.h"

#include "report/analyse/view/caveats.h"
#include "report/model/unseen.h"

#include <inttypes.h>

static json_t *rounded_seconds(uint64_t nanoseconds)
{
	uint64_t milliseconds = (nanoseconds + 500000) / 1000000;

	return json_real((double)milliseconds / 1000);
}

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static json_t *caveats(const struct hl_process *process)
{
	struct hl_string_list notes = { 0 };

	hl_caveats_of(process, &notes);
	json_t *array = hl_json_notes(&notes);
	hl_string_list_free(&notes);
	return array;
}

static json_t *figure(const struct hl_process *process, enum hl_figure_id id)
{
	int64_t value;

	return hl_process_figure(process, id, &value) ? json_integer(value) : json_null();
}

static json_t *unseen_children_object(const struct hl_unseen_children *unseen)
{
	if (!unseen->count)
		return json_null();
	json_t *object = json_object();

	hl_json_set(object, "count", json_integer(unseen->count));
	hl_json_set(object, "of_unknown_size", json_integer(unseen->of_unknown_size));
	hl_json_set(object, "peak_rss_bytes",
	            hl_json_number_if(unseen->count > unseen->of_unknown_size, unseen->peak_rss_bytes));
	hl_json_set(object, "is_estimate", json_boolean(unseen->is_estimate));
	hl_json_set(object, "name", hl_json_text(unseen->name));
	return object;
}

static json_t *columns_object(const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	const struct hl_profile_facts *profile = &process->profile;
	json_t *object = json_object();

	hl_json_set(object, "command", hl_json_text(profile->command ? profile->command : process->program));
	hl_json_set(object, "record", hl_json_text(hl_process_shown_path(process, process->record_path)));
	hl_json_set(
		object, "profile",
		hl_json_text(process->bad_profile ? NULL : hl_process_shown_path(process, profile->path)));
	hl_json_set(object, "rank", json_integer(record->rank));
	hl_json_set(object, "host", hl_json_text(record->host));
	hl_json_set(object, "pid", json_integer(record->pid));
	hl_json_set(object, "job", hl_json_text(record->job));
	hl_json_set(object, "elapsed_s",
	            hl_process_is_snapshot(process) ? json_null() : rounded_seconds(record->elapsed_ns));
	hl_json_set(object, "allocs", figure(process, HL_FIGURE_ALLOCS));
	hl_json_set(object, "frees", figure(process, HL_FIGURE_FREES));
	hl_json_set(object, "peak_heap_bytes", figure(process, HL_FIGURE_PEAK));
	hl_json_set(object, "peak_heap_time_s",
	            process->merged || hl_process_is_snapshot(process)
	                    ? json_null()
	                    : rounded_seconds(record->peak_time_ns));
	hl_json_set(object, "live_heap_at_exit_bytes", figure(process, HL_FIGURE_LIVE));
	hl_json_set(object, "vmhwm_bytes", figure(process, HL_FIGURE_VMHWM));
	hl_json_set(object, "vmrss_at_exit_bytes", figure(process, HL_FIGURE_VMRSS));
	hl_json_set(object, "complete", number(record->complete));
	hl_json_set(object, "state", hl_json_text(hl_process_state(process)));
	hl_json_set(object, "exit_status", hl_json_number_if(process->exit.has_status, process->exit.status));
	hl_json_set(object, "signal", hl_json_number_if(process->exit.signal, process->exit.signal));
	hl_json_set(object, "ended_by", hl_json_text(process->exit.by_parent ? "parent" : NULL));
	hl_json_set(object, "unseen_children", unseen_children_object(&process->unseen_children));
	if (process->merged)
		hl_json_set(object, "merged", number(process->merged));
	hl_json_set(object, "parent_pid", hl_json_number_if(profile->parent_pid > 0, profile->parent_pid));
	hl_json_set(object, "inherited_bytes", hl_json_number_if(profile->path, profile->inherited_bytes));
	return object;
}

static json_t *side_object(struct hl_process side)
{
	side.baseline = NULL;
	return side.absent ? json_null() : columns_object(&side);
}

static json_t *advice_array(const struct hl_details *details)
{
	json_t *array = json_array();

	for (size_t i = 0; i < details->advice.count; i++) {
		json_t *object = json_object();
		hl_json_set(object, "module", hl_json_text(details->advice.items[i].module));
		hl_json_set(object, "text", hl_json_text(details->advice.items[i].text));
		hl_json_append(array, object);
	}
	return array;
}

static json_t *suppressions_array(const struct hl_details *details)
{
	json_t *array = json_array();

	for (size_t i = 0; i < details->rule_uses.count; i++) {
		const struct hl_rule_use *use = &details->rule_uses.items[i];
		json_t *object = json_object();
		hl_json_set(object, "pattern", hl_json_text(use->pattern));
		hl_json_set(object, "source", hl_json_text(hl_rule_source_name(use->source)));
		hl_json_set(object, "bytes", json_integer(use->bytes));
		hl_json_set(object, "blocks", json_integer(use->blocks));
		hl_json_append(array, object);
	}
	return array;
}

static json_t *filter_object(const struct hl_filter *filter, const struct hl_process *view)
{
	const struct hl_details *details = view->details;
	json_t *object = json_object();

	hl_json_set(object, "functions", hl_json_notes(&filter->functions));
	hl_json_set(object, "modules", hl_json_notes(&filter->modules));
	hl_json_set(object, "kept", hl_json_costs(details, &details->total));
	hl_json_set(object, "whole", hl_json_costs(details, &details->filter.whole));
	if (!details->difference && !view->at.asked.kind) {
		hl_json_set(object, "own_peak_at_least", json_integer(details->filter.own_peak.low));
		hl_json_set(object, "own_peak_at_most", json_integer(details->filter.own_peak.high));
	}
	return object;
}

static json_t *instant_object(const struct hl_process *view)
{
	static const char *const kinds[] = { [HL_WHEN_TIME] = "time",
		                             [HL_WHEN_PEAK] = "peak",
		                             [HL_WHEN_END] = "end",
		                             [HL_WHEN_DUMP] = "dump" };
	json_t *object = json_object();

	hl_json_set(object, "asked", hl_json_text(kinds[view->at.asked.kind]));
	hl_json_set(object, "time_s", view->merged ? json_null() : rounded_seconds(view->at.time_ns));
	if (view->at.dump)
		hl_json_set(object, "dump", number(view->at.dump));
	hl_json_set(object, "since_s", view->merged ? json_null() : rounded_seconds(view->at.since_ns));
	return object;
}

static json_t *residency_object(const struct hl_residency *sample)
{
	if (!sample->time_ns)
		return json_null();
	json_t *object = json_object();
	hl_json_set(object, "time_s", rounded_seconds(sample->time_ns));
	hl_json_set(object, "rss_bytes", number(sample->rss_bytes));
	hl_json_set(object, "heap_in_use_bytes", number(sample->in_use_bytes));
	hl_json_set(object, "allocator_free_bytes", number(sample->kept_bytes));
	hl_json_set(object, "mapped_bytes", number(sample->mapped_bytes));
	hl_json_set(object, "file_bytes", number(sample->file_bytes));
	hl_json_set(object, "other_bytes", number(sample->other_bytes + sample->header_bytes));
	hl_json_set(object, "heapline_bytes", number(sample->own_bytes));
	hl_json_set(object, "block_header_bytes", number(sample->header_bytes));
	hl_json_set(object, "heap_bytes", number(sample->heap_bytes));
	hl_json_set(object, "complete", json_boolean(!sample->flags));
	return object;
}

static json_t *python_object(const struct hl_details *details)
{
	static const char *const keys[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                           [HL_DOMAIN_RAW] = "raw",
		                                           [HL_DOMAIN_MEM] = "mem",
		                                           [HL_DOMAIN_OBJ] = "obj" };
	char version[16];
	struct hl_strbuf text = HL_TEXT(version);

	if (!details->python.is_read)
		return json_null();
	json_t *object = json_object();
	hl_python_add_version(&text, details->python.version);
	hl_json_set(object, "version", hl_json_text(details->python.version ? version : NULL));
	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--)
		hl_json_set(object, keys[domain], hl_json_costs(details, &details->python.by_domain[domain]));
	return object;
}

json_t *hl_json_process(const struct hl_report *report, const struct hl_process *view)
{
	const struct hl_details *details = view->details;
	struct hl_unseen unseen = hl_unseen_of(view, &report->run);
	json_t *object = columns_object(view);

	hl_json_set(object, "unseen_bytes", hl_json_number_if(unseen.is_known, unseen.most_bytes));
	hl_json_set(object, "unseen_estimated", json_boolean(unseen.is_estimate));
	hl_json_set(object, "warnings", caveats(view));
	if (hl_options_want_moments(&report->options))
		hl_json_set(object, "at", view->at.asked.kind ? instant_object(view) : json_null());
	if (view->is_interval)
		hl_json_set(object, "from", instant_object(view->baseline));
	if (view->baseline) {
		hl_json_set(object, "old", side_object(*view->baseline));
		hl_json_set(object, "new", side_object(*view));
	}
	if (!details)
		return object;
	hl_json_set(object, "partial", json_boolean(hl_process_is_partial(view)));
	if (details->difference)
		hl_json_set(object, "difference", hl_json_text(details->difference));
	if (details->filter.applied)
		hl_json_set(object, "filter", filter_object(&report->options.filter, view));
	struct hl_costs hidden = hl_details_suppressed(details);
	hl_json_set(object, "suppressed_bytes", json_integer(hidden.of[HL_COST_LEAKED_BYTES]));
	hl_json_set(object, "suppressed_blocks", json_integer(hidden.of[HL_COST_LEAKED_BLOCKS]));
	hl_json_set(object, "suppressions", suppressions_array(details));
	hl_json_set(object, "estimated", json_boolean(details->is_sampled));
	if (details->is_sampled)
		hl_json_set(object, "exact", hl_json_costs(details, &details->exact));
	hl_json_set(object, "python", python_object(details));
	hl_json_set(object, "sizes_recorded", json_boolean(!details->histograms.lacks_sizes));
	hl_json_set(object, "reallocs_recorded", json_boolean(!details->histograms.lacks_reallocs));
	hl_json_set(object, "mmap_recorded", json_boolean(details->mappings));
	hl_json_set(object, "rss_highest", residency_object(&details->residency[HL_RESIDENCY_HIGHEST]));
	hl_json_set(object, "rss_latest", residency_object(&details->residency[HL_RESIDENCY_LATEST]));
	hl_json_add_lists(object, &report->stacks, details);
	hl_json_set(object, "advice", advice_array(details));
	return object;
}

json_t *hl_json_frame(const struct hl_frame *frame)
{
	static const char *const owners[] = {
		[HL_OWNER_USER] = "user", [HL_OWNER_ALLOCATOR] = "allocator", [HL_OWNER_SKIPPED] = "skipped"
	};
	json_t *object = json_object();
	char address[24];

	snprintf(address, sizeof address, "0x%" PRIx64, frame->address);
	hl_json_set(object, "function", hl_json_text(frame->marker ? HL_GAP_LABEL : frame->function));
	hl_json_set(object, "file", hl_json_text(frame->file));
	hl_json_set(object, "line", hl_json_number_if(frame->line, frame->line));
	hl_json_set(object, "module", hl_json_text(frame->module));
	hl_json_set(object, "inlined", json_boolean(frame->inlined));
	if (frame->priority != HL_PRIORITY_NATIVE)
		hl_json_set(object, "python", json_true());
	if (frame->owner)
		hl_json_set(object, "owner", hl_json_text(owners[frame->owner]));
	if (frame->address)
		hl_json_set(object, "address", hl_json_text(address));
	if (frame->absolute)
		hl_json_set(object, "absolute", json_true());
	if (frame->old)
		hl_json_set(object, "old", json_true());
	return object;
}

json_t *hl_json_warnings(const struct hl_report *report)
{
	json_t *array = hl_json_notes(&report->run.failures);
	struct hl_string_list unmatched = { 0 };

	hl_json_append_notes(array, &report->run.notes);
	hl_json_append_notes(array, &report->job.warnings);
	hl_json_append_notes(array, &report->warnings);
	hl_owners_note_unmatched(report->owners, &unmatched);
	hl_json_append_notes(array, &unmatched);
	hl_string_list_free(&unmatched);
	return array;
}

json_t *hl_json_budgets(const struct hl_verdicts *verdicts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < verdicts->count; i++) {
		const struct hl_verdict *verdict = &verdicts->items[i];
		json_t *object = json_object();
		hl_json_set(object, "option", hl_json_text(verdict->budget->option));
		hl_json_set(object, "budget", hl_json_text(verdict->budget->text));
		hl_json_set(object, "verdict", hl_json_text(hl_outcome_name(verdict->outcome)));
		hl_json_set(object, "process", hl_json_text(verdict->process));
		hl_json_set(object, "value", hl_json_number_if(verdict->process, verdict->reading.figure));
		hl_json_set(object, "at_most",
		            hl_json_number_if(verdict->process, verdict->reading.bounds.high));
		hl_json_set(object, "limit", hl_json_number_if(verdict->process, verdict->limit));
		hl_json_set(object, "estimated", json_boolean(verdict->is_estimate));
		hl_json_set(object, "doubts", hl_json_notes(&verdict->doubts));
		hl_json_append(array, object);
	}
	return array;
}
