#include "report/analyse/budget/blockers.h"

char *hl_doubts_name(const struct hl_process *process)
{
	bool ranked = process->record.rank >= 0;

	if (!ranked && process->record.pid < 0)
		return hl_copy(hl_process_path(process));
	return hl_format("%s %d (%s)", ranked ? "rank" : "pid",
	                 ranked ? process->record.rank : process->record.pid, hl_process_path(process));
}

static const char *doubt_of(const struct hl_process *process, enum hl_gauge gauge)
{
	if (gauge != HL_GAUGE_RSS && !hl_process_knows(process, hl_gauges[gauge].cost))
		return "is from a file that lacks this figure";
	if (process->importer) /* a cut file has its warning */
		return gauge == HL_GAUGE_RSS && process->record.vmhwm_bytes >= 0
		               ? "has only samples of its RSS, which may miss the peak"
		               : NULL;
	if (process->never_seen)
		return "was never seen by heapline, or could not write";
	if (process->successor_unseen)
		return "was replaced by a program that heapline did not see";
	if (hl_loss_blocker(process->profile.losses, process->profile.flags, HL_LOSES_PROCESSES))
		return hl_loss_blocker(process->profile.losses, process->profile.flags, HL_LOSES_PROCESSES);
	if (hl_end_blocker(process))
		return hl_end_blocker(process);
	if (gauge == HL_GAUGE_RSS)
		return process->rss_is_old && !process->exit.max_rss_bytes
		               ? "has only an earlier sample of its RSS"
		               : NULL;
	return hl_loss_blocker(process->profile.losses, process->profile.flags,
	                       gauge == HL_GAUGE_ALLOCS ? HL_LOSES_CALLS : HL_LOSES_BYTES);
}

static void add_of_run(const struct hl_run *run, const char *prefix, enum hl_gauge gauge,
                       struct hl_string_list *doubts)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		const char *doubt = doubt_of(&run->processes.items[i], gauge);
		if (doubt) {
			char *name = hl_doubts_name(&run->processes.items[i]);
			hl_string_list_add(doubts, "%s%s %s", prefix, name, doubt);
			free(name);
		}
	}
}

static void add_of_lost_children(const struct hl_run *run, struct hl_string_list *doubts)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		uint32_t count = run->processes.items[i].unseen_children.of_unknown_size;
		if (count) {
			char *name = hl_doubts_name(&run->processes.items[i]);
			hl_string_list_add(
				doubts,
				"%s started %u process%s that left no record, and whose size is not known",
				name, count, count == 1 ? "" : "es");
			free(name);
		}
	}
}

/* A helper may rightly be gone. A rank or the heaviest process more likely never ran. */
static void add_of_vanished(const struct hl_report *report, struct hl_string_list *doubts)
{
	for (size_t i = report->run.processes.count; i < report->subjects.count; i++) {
		const struct hl_process *old = report->subjects.items[i].old;
		if (old == report->baseline_job.highest || (old->first && old->record.rank >= 0)) {
			char *name = hl_doubts_name(old);
			hl_string_list_add(doubts, "the new run has nothing like %s of the old one", name);
			free(name);
		}
	}
}

static void add_diagnostics(const struct hl_diagnostics *list, enum hl_severity severity,
                            struct hl_string_list *doubts)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct hl_diagnostic_row *row = &hl_diagnostic_rows[list->items[i].code];
		if (row->severity == severity && row->blocks_budget)
			hl_string_list_add(doubts, "%s", list->items[i].text);
	}
}

void hl_doubts_find(const struct hl_report *report, const struct hl_budget *budget,
                    struct hl_string_list *doubts)
{
	const struct hl_diagnostics *warnings = &report->job.warnings;

	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_ERROR, doubts);
	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_NOTE, doubts);
	for (size_t i = 0; i < warnings->count; i++)
		if (hl_diagnostic_rows[warnings->items[i].code].blocks_budget)
			hl_string_list_add_once(doubts, warnings->items[i].text);
	add_of_run(&report->run, "", budget->gauge, doubts);
	add_of_run(&report->baseline, "old run: ", budget->gauge, doubts);
	if (hl_options_check_unseen(&report->options, budget))
		add_of_lost_children(&report->run, doubts);
	add_of_vanished(report, doubts);
}
