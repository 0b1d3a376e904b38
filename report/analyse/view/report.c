#include "report/analyse/view/report.h"

#include "report/analyse/diff/pairs.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/import.h"
#include "report/formats/pack/read.h"
#include "report/input/children.h"
#include "report/input/find.h"
#include "report/model/hidden.h"
#include "report/symbols/symbolizer.h"

#include <inttypes.h>

static void find_unseen_successors(struct hl_run *run)
{
	struct lineage {
		struct lineage_key {
			uint64_t run, host_and_pid;
		} key;
		bool goes_on;
		struct hl_process *last_replaced;
	};
	struct hl_set lineages = HL_SET(struct lineage_key, struct lineage);

	for (size_t i = 0; i < run->processes.count; i++) {
		struct hl_process *process = &run->processes.items[i];
		struct lineage_key key = { process->run, hl_process_pid_key(process, process->record.pid) };
		struct lineage *lineage = hl_set_entry(&lineages, &key);
		if (process->exit_state != HL_EXIT_REPLACED)
			lineage->goes_on = true;
		else if (!lineage->last_replaced ||
		         process->profile.start_unix_ns > lineage->last_replaced->profile.start_unix_ns)
			lineage->last_replaced = process;
	}
	/* A descendant's next image may just have been too small to keep. A first process is always kept. */
	for (size_t id = 1; id <= lineages.count; id++) {
		const struct lineage *lineage = hl_set_at(&lineages, id);
		struct hl_process *last = lineage->last_replaced;
		if (!lineage->goes_on && last)
			last->successor_unseen = last->owns_name;
	}
	hl_set_clear(&lineages);
}

static void keep_chosen(struct hl_run *run, const bool *chosen)
{
	size_t kept = 0;

	for (size_t i = 0; i < run->processes.count; i++) {
		if (chosen[i])
			run->processes.items[kept++] = run->processes.items[i];
		else
			hl_process_free(&run->processes.items[i]);
	}
	run->processes.count = kept;
	run->is_selection = true;
}

static bool is_chosen(const struct hl_process *process, const struct hl_report_options *options)
{
	return (options->rank < 0 || process->record.rank == options->rank) &&
	       (options->pid < 0 || process->record.pid == options->pid);
}

static int fail_to_select(struct hl_run *run, const struct hl_report_options *options)
{
	if (options->rank >= 0 && options->pid >= 0)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_NO_SUCH_RANK_AND_PID, options->rank, options->pid);
	else
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_NO_SUCH_PROCESS, options->rank >= 0 ? "rank" : "pid",
		            options->rank >= 0 ? options->rank : options->pid);
	return -ENOENT;
}

/* --pid names a process of the new run, so the old run keeps the counterparts of the chosen processes. */
static int select_processes(struct hl_report *report)
{
	struct hl_run *run = &report->run, *old = &report->baseline;
	struct hl_process **counterparts = hl_pairs_find(old, run);
	bool *chosen = hl_alloc(run->processes.count, sizeof(bool));
	bool *old_chosen = hl_alloc(old->processes.count, sizeof(bool));

	for (size_t i = 0; report->options.pid < 0 && i < old->processes.count; i++)
		old_chosen[i] = is_chosen(&old->processes.items[i], &report->options);
	for (size_t i = 0; i < run->processes.count; i++) {
		chosen[i] = is_chosen(&run->processes.items[i], &report->options);
		if (chosen[i] && counterparts[i])
			old_chosen[counterparts[i] - old->processes.items] = true;
	}
	keep_chosen(run, chosen);
	keep_chosen(old, old_chosen);
	free(old_chosen);
	free(chosen);
	free(counterparts);
	return run->processes.count ? 0 : fail_to_select(run, &report->options);
}

static int find_run(struct hl_run *run, const struct hl_string_list *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		hl_find_processes(run, inputs->items[i]);
	find_unseen_successors(run);
	hl_children_match(run);
	return inputs->count && !run->processes.count ? -ENOENT : 0;
}

static int summarise(struct hl_report *report, struct hl_run *run, struct hl_job_summary *job)
{
	for (size_t i = 0; i < run->processes.count; i++)
		hl_process_update_rss(&run->processes.items[i]);

	/* A bad profile among many is skipped. If it is the only one, the report fails. */
	if (run->processes.count == 1) {
		hl_report_peek_at_profile(report, &run->processes.items[0]);
		if (run->processes.items[0].bad_profile)
			return -EINVAL;
	}
	hl_job_summarise(job, run, !run->is_selection);
	return 0;
}

static void list_subjects(struct hl_report *report)
{
	const struct hl_run *old = &report->baseline;
	struct hl_process **counterparts = old->processes.count ? hl_pairs_find(old, &report->run) : NULL;
	bool *paired = hl_alloc(old->processes.count, sizeof(bool));

	for (size_t i = 0; i < report->run.processes.count; i++) {
		struct hl_subject subject = { &report->run.processes.items[i],
			                      .old = counterparts ? counterparts[i] : NULL };
		if (subject.old)
			paired[subject.old - old->processes.items] = true;
		HL_PUSH(report->subjects, subject);
	}
	for (size_t i = 0; i < old->processes.count; i++)
		if (!paired[i])
			HL_PUSH(report->subjects, { .old = &old->processes.items[i] });
	free(paired);
	free(counterparts);
}

/* The inputs' folders are hidden too, since an input may be a link to the files, or be missing. */
static void hide_folders(struct hl_report *report, struct hl_run *run, const struct hl_string_list *inputs)
{
	struct hl_strings *folders = &report->hidden_folders;

	if (!hl_hidden_add_run(folders, run))
		return;
	report->has_hidden = true;
	for (size_t i = 0; i < inputs->count; i++)
		hl_hidden_add_folder(folders, inputs->items[i]);
	for (size_t i = 0; i < run->diagnostics.count; i++)
		hl_hidden_strip(folders, run->diagnostics.items[i].text);
}

static int read_runs(struct hl_report *report, const struct hl_string_list *inputs)
{
	const struct hl_report_options *options = &report->options;
	int result = find_run(&report->run, inputs);
	if (find_run(&report->baseline, &options->baselines) < 0)
		result = -ENOENT;
	hide_folders(report, &report->run, inputs);
	hide_folders(report, &report->baseline, &options->baselines);
	hl_diagnostics_copy(&report->run.diagnostics, &report->baseline.diagnostics, HL_SEVERITY_ERROR,
	                    "old run: ");
	hl_diagnostics_copy(&report->run.diagnostics, &report->baseline.diagnostics, HL_SEVERITY_NOTE,
	                    "old run: ");
	if (result == 0 && report->run.processes.count > 1) /* a lone process is named anyway */
		hl_symbolizer_remember(report->symbolizer, &report->run);
	if (result == 0 && report->baseline.processes.count > 1)
		hl_symbolizer_remember(report->symbolizer, &report->baseline);
	if (result == 0 && (options->rank >= 0 || options->pid >= 0))
		result = select_processes(report);
	if (result == 0)
		result = summarise(report, &report->run, &report->job);
	if (result == 0)
		result = summarise(report, &report->baseline, &report->baseline_job);
	if (result < 0)
		return result;
	hl_diagnostics_copy(&report->job.warnings, &report->baseline_job.warnings, HL_SEVERITY_WARNING,
	                    "old run: ");
	list_subjects(report);
	return 0;
}

int hl_report_open(struct hl_report *report, const struct hl_string_list *inputs,
                   const struct hl_report_options *options)
{
	*report = (struct hl_report){ .options = *options };
	hl_stacks_init(&report->stacks);
	report->owners = hl_owners_new(&report->options.owners, &report->stacks);
	report->symbolizer = hl_symbolizer_new(&report->stacks, &report->options.search);
	return read_runs(report, inputs);
}

static void drop_runs(struct hl_report *report)
{
	for (size_t i = 0; i < report->subjects.count; i++)
		hl_view_free(report->subjects.items[i].view);
	free(report->subjects.items);
	hl_view_free(report->sum.view);
	for (size_t i = 0; i < report->loaded.count; i++)
		hl_profile_data_free(report->loaded.items[i].data);
	free(report->loaded.items);
	hl_budget_results_free(&report->budget_results);
	hl_string_list_free(&report->warnings);
	hl_string_list_free(&report->remarks);
	hl_strings_free(&report->hidden_folders);
	hl_job_summary_free(&report->job);
	hl_job_summary_free(&report->baseline_job);
	hl_run_free(&report->run);
	hl_run_free(&report->baseline);
	*report = (struct hl_report){ .options = report->options,
		                      .stacks = report->stacks,
		                      .owners = report->owners,
		                      .symbolizer = report->symbolizer };
}

int hl_report_reread(struct hl_report *report, const struct hl_string_list *inputs)
{
	drop_runs(report);
	return read_runs(report, inputs);
}

void hl_report_close(struct hl_report *report)
{
	drop_runs(report);
	hl_symbolizer_free(report->symbolizer);
	hl_stacks_free(&report->stacks);
	hl_owners_free(report->owners);
}

static int read_again(const struct hl_process *process, struct hl_process *profiled,
                      struct hl_recording *recording, struct hl_error *error)
{
	int result = process->pack ? hl_pack_read_profile(process, profiled, recording, error)
	                           : hl_profile_read(process->profile.path, profiled, recording, error);

	if (result < 0 || profiled->profile.start_unix_ns == process->profile.start_unix_ns)
		return result;
	hl_process_free(profiled);
	return HL_FAIL(error, -ESTALE, "%s was replaced while it was being read", process->profile.path);
}

static void note_builds(struct hl_stacks *stacks, const struct hl_recording *recording)
{
	for (size_t i = 0; i < recording->modules.count; i++) {
		const struct hl_module *module = &recording->modules.items[i];
		char *identity = *module->build_id ? hl_copy(module->build_id)
		                                   : hl_format("%" PRIu64 " %" PRIu64, module->file_size,
		                                               module->file_mtime_ns);
		HL_PUSH(recording->data->builds, { hl_intern(&stacks->strings, module->path),
		                                   hl_intern_and_free(&stacks->strings, identity),
		                                   hl_intern(&stacks->strings, module->build_id),
		                                   module->file_size, module->file_mtime_ns });
	}
}

void hl_report_skip_profile(struct hl_report *report, struct hl_process *process, struct hl_error *cause)
{
	hl_hidden_strip(&report->hidden_folders, cause->message);
	HL_DIAGNOSE(&report->run.diagnostics, HL_DIAG_BAD_FILE, cause->message);
	process->bad_profile = true;
}

static int64_t mapped_bytes(const struct hl_profile_data *data)
{
	const struct hl_site_table *mappings = data->tables[HL_SPACE_MAPPINGS];

	if (!hl_recorded_value(&data->settings, HL_OPT_C_MMAP))
		return INT64_MAX;
	return mappings ? mappings->total.of[HL_COST_HELD_BYTES] : 0;
}

static struct hl_profile_data *load(struct hl_report *report, struct hl_process *process)
{
	const struct hl_report_options *options = &report->options;
	struct hl_recording recording = { .wants_history = hl_options_want_history(options) ||
		                                           options->exports_history ||
		                                           hl_filter_is_set(&options->filter),
		                          .running_pid = hl_process_running_pid(process),
		                          .wants_threads = options->wants_threads,
		                          .wants_named_nodes = options->wants_trace };
	struct hl_profile_data *data = NULL;
	struct hl_process profiled = { 0 };
	struct hl_error error;

	if (!hl_process_has_profile(process))
		return NULL;
	if (process->importer)
		return hl_import_load(
			process,
			(struct hl_import_wishes){ recording.wants_history, recording.wants_threads },
			&report->stacks);
	if (read_again(process, &profiled, &recording, &error) == 0 &&
	    hl_symbolize(report->symbolizer, &recording, profiled.profile.path, &error) == 0) {
		note_builds(&report->stacks, &recording);
		data = recording.data;
		recording.data = NULL;
		hl_profile_apply(process, &profiled);
		process->mapped_bytes = mapped_bytes(data);
		hl_process_update_rss(process);
	} else {
		hl_report_skip_profile(report, process, &error);
		hl_process_free(&profiled);
	}
	hl_recording_free(&recording);
	return data;
}

struct hl_profile_data *hl_report_take_profile(struct hl_report *report, struct hl_process *process)
{
	for (size_t i = 0; i < report->loaded.count; i++) {
		struct hl_loaded_profile loaded = report->loaded.items[i];
		if (loaded.process == process) {
			report->loaded.items[i] = report->loaded.items[--report->loaded.count];
			return loaded.data;
		}
	}
	return load(report, process);
}

const struct hl_profile_data *hl_report_peek_at_profile(struct hl_report *report, struct hl_process *process)
{
	struct hl_profile_data *data = hl_report_take_profile(report, process);

	HL_PUSH(report->loaded, { process, data });
	return data;
}
