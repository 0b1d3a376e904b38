#include "report/model/process.h"

#include "common/run/identity.h"

#include <string.h>

void hl_process_free(struct hl_process *process)
{
	free(process->profile.path);
	free(process->profile.command);
	free(process->profile.rank_filter);
	free(process->record_path);
	free(process->program);
	free(process->unseen_children.name);
	free(process->children.items);
	if (process->imported)
		process->importer->free(process->imported);
	hl_details_free(process->details);
	hl_process_delete(process->baseline);
	*process = (struct hl_process){ 0 };
}

static char *copy_if_any(const char *string)
{
	return string ? hl_copy(string) : NULL;
}

struct hl_process *hl_process_detach(struct hl_process *process)
{
	struct hl_process *copy = hl_alloc(1, sizeof *copy);

	*copy = *process;
	copy->profile.path = copy_if_any(process->profile.path);
	copy->profile.command = copy_if_any(process->profile.command);
	copy->profile.rank_filter = copy_if_any(process->profile.rank_filter);
	copy->record_path = copy_if_any(process->record_path);
	copy->program = copy_if_any(process->program);
	copy->unseen_children.name = copy_if_any(process->unseen_children.name);
	copy->children = (struct hl_child_list){ 0 };
	copy->imported = NULL;
	process->details = NULL;
	process->baseline = NULL;
	return copy;
}

void hl_process_delete(struct hl_process *process)
{
	if (process)
		hl_process_free(process);
	free(process);
}

bool hl_process_same_pid(const struct hl_process *a, const struct hl_process *b)
{
	return a->record.pid == b->record.pid && strcmp(a->record.host, b->record.host) == 0;
}

uint64_t hl_process_pid_key(const struct hl_process *process, int pid)
{
	return hl_hash_string((uint64_t)pid << 8, process->record.host);
}

bool hl_process_awaits_interim_record(const struct hl_process *process)
{
	return process->exit_state != HL_EXIT_EXITED && process->exit_state != HL_EXIT_REPLACED &&
	       !process->profile.path && !process->never_seen &&
	       process->record.peak_bytes < HL_FIRST_INTERIM_RECORD_BYTES;
}

bool hl_process_has_figures(const struct hl_process *process)
{
	return !process->never_seen && !hl_process_awaits_interim_record(process);
}

uint64_t hl_process_setting(const struct hl_process *process, enum hl_option_id id)
{
	static const struct hl_recorded_settings defaults;

	return hl_recorded_value(process->details ? &process->details->settings : &defaults, id);
}

static int64_t recorded(const struct hl_record *record, enum hl_figure_id figure)
{
	const int64_t figures[] = {
		[HL_FIGURE_ALLOCS] = (int64_t)record->allocs,
		[HL_FIGURE_FREES] = (int64_t)record->frees,
		[HL_FIGURE_PEAK] = (int64_t)record->peak_bytes,
		[HL_FIGURE_LIVE] = (int64_t)record->live_bytes,
		[HL_FIGURE_VMHWM] = record->vmhwm_bytes,
		[HL_FIGURE_VMRSS] = record->vmrss_bytes,
	};

	return figures[figure];
}

static bool is_known(const struct hl_process *process, enum hl_figure_id figure)
{
	if (figure == HL_FIGURE_PEAK || figure == HL_FIGURE_LIVE)
		return hl_process_knows(process,
		                        figure == HL_FIGURE_PEAK ? HL_COST_PEAK_BYTES : HL_COST_LEAKED_BYTES);
	/* The calls up to the peak are not kept. */
	return process->at.asked.kind != HL_WHEN_PEAK ||
	       (figure != HL_FIGURE_ALLOCS && figure != HL_FIGURE_FREES);
}

bool hl_process_figure(const struct hl_process *process, enum hl_figure_id figure, int64_t *value)
{
	*value = recorded(&process->record, figure);
	if (!is_known(process, figure) || (process->baseline && !is_known(process->baseline, figure)))
		return false;
	if (!process->baseline)
		return true;
	int64_t old = recorded(&process->baseline->record, figure);
	if (*value < 0 || old < 0 || !hl_process_has_figures(process) ||
	    !hl_process_has_figures(process->baseline))
		return false;
	*value -= old;
	return true;
}

bool hl_process_is_hidden(const struct hl_process *process)
{
	const char *host = process->record.host;

	return hl_starts_with(host, HL_HIDDEN_HOST_PREFIX) &&
	       strspn(host + strlen(HL_HIDDEN_HOST_PREFIX), "0123456789abcdef") == HL_HIDDEN_HOST_DIGITS;
}

const char *hl_process_shown_path(const struct hl_process *process, const char *path)
{
	return path && hl_process_is_hidden(process) ? hl_path_name(path) : path;
}

const char *hl_process_path(const struct hl_process *process)
{
	return hl_process_shown_path(process,
	                             process->record_path ? process->record_path : process->profile.path);
}

const char *hl_process_title(const struct hl_process *process)
{
	if (process->profile.command)
		return process->profile.command;
	return process->program ? process->program : hl_process_path(process);
}

const char *hl_process_state(const struct hl_process *process)
{
	if (process->absent || process->merged)
		return process->absent ? "absent" : "merged";
	return hl_process_is_snapshot(process) ? "snapshot" : hl_end_words[hl_end_of(process)].state;
}
