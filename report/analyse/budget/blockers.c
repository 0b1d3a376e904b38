#include "report/analyse/budget/blockers.h"

char *hl_blockers_process_name(const struct hl_process *process)
{
	bool ranked = process->record.rank >= 0;

	if (!ranked && process->record.pid < 0)
		return hl_copy(hl_process_path(process));
	return hl_format("%s %d (%s)", ranked ? "rank" : "pid",
	                 ranked ? process->record.rank : process->record.pid, hl_process_path(process));
}

static void add_about(struct hl_string_list *blockers, const char *before, const struct hl_process *process,
                      const char *after)
{
	char *name = hl_blockers_process_name(process);

	hl_string_list_add(blockers, "%s%s %s", before, name, after);
	free(name);
}

/* The first reason that applies, as words that follow the process's name, or NULL. */
static const char *blocker_of_process(const struct hl_process *process, enum hl_metric metric)
{
	uint32_t losses = process->profile.losses, flags = process->profile.flags;

	if (metric != HL_METRIC_RSS && !hl_process_knows(process, hl_metrics[metric].cost))
		return "is from a file that lacks this figure";
	if (process->importer) /* a file that is cut short has a diagnostic */
		return metric == HL_METRIC_RSS && process->record.vmhwm_bytes >= 0
		               ? "has only samples of its RSS, which may miss the peak"
		               : NULL;
	if (process->never_seen)
		return "was never seen by heapline, or could not write";
	if (process->successor_unseen)
		return "was replaced by a program that heapline did not see";
	if (hl_loss_blocker(losses, flags, HL_LOSES_PROCESSES))
		return hl_loss_blocker(losses, flags, HL_LOSES_PROCESSES);
	if (hl_end_blocker(process))
		return hl_end_blocker(process);
	if (metric == HL_METRIC_RSS)
		return process->rss_is_old && !process->exit.max_rss_bytes
		               ? "has only an earlier sample of its RSS"
		               : NULL;
	return hl_loss_blocker(losses, flags, metric == HL_METRIC_ALLOCS ? HL_LOSES_CALLS : HL_LOSES_BYTES);
}

static void add_of_run(const struct hl_run *run, const char *prefix, enum hl_metric metric,
                       struct hl_string_list *blockers)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		const char *blocker = blocker_of_process(&run->processes.items[i], metric);
		if (blocker)
			add_about(blockers, prefix, &run->processes.items[i], blocker);
	}
}

static void add_of_lost_children(const struct hl_run *run, struct hl_string_list *blockers)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		uint32_t count = run->processes.items[i].unseen_children.of_unknown_size;
		if (count) {
			char *name = hl_blockers_process_name(&run->processes.items[i]);
			hl_string_list_add(
				blockers,
				"%s started %u process%s that left no record, and whose size is not known",
				name, count, count == 1 ? "" : "es");
			free(name);
		}
	}
}

/* Processes that only the old run has. A helper may rightly be gone, but if a rank or the heaviest process is
 * missing, the new run more likely failed to start it. */
static void add_of_vanished(const struct hl_report *report, struct hl_string_list *blockers)
{
	for (size_t i = report->run.processes.count; i < report->subjects.count; i++) {
		const struct hl_process *old = report->subjects.items[i].old;
		if (old == report->baseline_job.highest || (old->first && old->record.rank >= 0))
			add_about(blockers, "the new run has nothing like ", old, "of the old one");
	}
}

static void add_diagnostics(const struct hl_diagnostics *list, enum hl_severity severity,
                            struct hl_string_list *blockers)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct hl_diagnostic_row *row = &hl_diagnostic_rows[list->items[i].code];
		if (row->severity == severity && row->blocks_budget)
			hl_string_list_add(blockers, "%s", list->items[i].text);
	}
}

void hl_blockers_find(const struct hl_report *report, const struct hl_budget *budget,
                      struct hl_string_list *blockers)
{
	const struct hl_diagnostics *warnings = &report->job.warnings;

	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_ERROR, blockers);
	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_NOTE, blockers);
	for (size_t i = 0; i < warnings->count; i++)
		if (hl_diagnostic_rows[warnings->items[i].code].blocks_budget)
			hl_string_list_add_once(blockers, warnings->items[i].text);
	add_of_run(&report->run, "", budget->metric, blockers);
	add_of_run(&report->baseline, "old run: ", budget->metric, blockers);
	if (hl_options_check_unseen(&report->options, budget))
		add_of_lost_children(&report->run, blockers);
	add_of_vanished(report, blockers);
}
