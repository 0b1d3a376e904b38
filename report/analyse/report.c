#include "report/analyse/report.h"

#include "report/analyse/merge.h"
#include "report/read/fate.h"
#include "report/read/find.h"
#include "report/read/profile.h"
#include "report/symbols/symbolizer.h"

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
		struct lineage_key key = { process->run, hl_hash_string((uint64_t)process->record.pid << 8,
			                                                process->record.host) };
		struct lineage *lineage = hl_set_entry(&lineages, &key);
		if (process->fate != HL_FATE_REPLACED)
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

static void select_processes(struct hl_run *run, const struct hl_report_options *options)
{
	size_t kept = 0;

	for (size_t i = 0; i < run->processes.count; i++) {
		struct hl_process *process = &run->processes.items[i];
		if ((options->rank < 0 || process->record.rank == options->rank) &&
		    (options->pid < 0 || process->record.pid == options->pid))
			run->processes.items[kept++] = *process;
		else
			hl_process_free(process);
	}
	if (run->processes.count && !kept) {
		if (options->rank >= 0 && options->pid >= 0)
			hl_notes_add(&run->failures, "no process has rank %d and pid %d", options->rank,
			             options->pid);
		else
			hl_notes_add(&run->failures, "no process has %s %d",
			             options->rank >= 0 ? "rank" : "pid",
			             options->rank >= 0 ? options->rank : options->pid);
	}
	run->processes.count = kept;
}

int hl_report_open(struct hl_report *report, const char *const *inputs,
                   const struct hl_report_options *options)
{
	struct hl_run *run = &report->run;

	*report = (struct hl_report){ .options = *options };
	hl_stacks_init(&report->stacks);
	report->symbolizer = hl_symbolizer_new(&report->stacks, &report->options.search);
	for (; *inputs; inputs++)
		hl_find_processes(run, *inputs);
	find_unseen_successors(run);
	select_processes(run, options);
	if (!run->processes.count)
		return -ENOENT;
	for (size_t i = 0; i < run->processes.count; i++)
		hl_fate_update_rss(&run->processes.items[i]);

	/* Among many, a bad profile is skipped. Alone, it is what the user came for. */
	if (run->processes.count == 1) {
		hl_report_load(report, &run->processes.items[0]);
		if (run->processes.items[0].bad_profile)
			return -EINVAL;
	}
	hl_job_summarise(&report->job, run, options->rank < 0 && options->pid < 0);
	return 0;
}

void hl_report_close(struct hl_report *report)
{
	hl_process_free(&report->merged);
	hl_job_summary_free(&report->job);
	hl_symbolizer_free(report->symbolizer);
	hl_stacks_free(&report->stacks);
	hl_run_free(&report->run);
}

static int read_again(const struct hl_process *process, struct hl_process *profiled,
                      struct hl_recording *recording, struct hl_error *error)
{
	int result = hl_profile_read(process->profile.path, profiled, recording, error);

	if (result < 0 || profiled->profile.start_unix_ns == process->profile.start_unix_ns)
		return result;
	hl_process_free(profiled);
	return HL_FAIL(error, -ESTALE, "%s was replaced while it was being read", process->profile.path);
}

void hl_report_load(struct hl_report *report, struct hl_process *process)
{
	struct hl_recording recording = { 0 };
	struct hl_process profiled;
	struct hl_error error;

	if (process->details || !process->profile.path || process->bad_profile)
		return;
	if (read_again(process, &profiled, &recording, &error) == 0) {
		hl_symbolize(report->symbolizer, &recording, profiled.details);
		hl_profile_apply(process, &profiled);
		hl_fate_update_rss(process);
	} else {
		hl_notes_add(&report->run.failures, "%s", error.message);
		process->bad_profile = true;
	}
	hl_recording_free(&recording);
}

void hl_report_unload(struct hl_report *report, struct hl_process *process)
{
	if (report->run.processes.count == 1) /* the next writer would only load it again */
		return;
	hl_details_free(process->details);
	process->details = NULL;
}

struct hl_process *hl_report_merged(struct hl_report *report)
{
	for (size_t i = report->merged.merged; i < report->run.processes.count; i++) {
		struct hl_process *process = &report->run.processes.items[i];
		hl_report_load(report, process);
		hl_merge_add(&report->merged, process, &report->stacks);
		hl_report_unload(report, process);
	}
	return &report->merged;
}
