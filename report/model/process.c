#include "report/model/process.h"

void hl_process_free(struct hl_process *process)
{
	free(process->profile.path);
	free(process->profile.command);
	free(process->record_path);
	free(process->program);
	hl_details_free(process->details);
	*process = (struct hl_process){ 0 };
}

bool hl_process_awaits_snapshot(const struct hl_process *process)
{
	return process->fate != HL_FATE_EXITED && process->fate != HL_FATE_REPLACED &&
	       !process->profile.path && !process->never_seen && process->record.peak_bytes < 16 << 20;
}

bool hl_process_has_figures(const struct hl_process *process)
{
	return !process->never_seen && !hl_process_awaits_snapshot(process);
}

const char *hl_process_path(const struct hl_process *process)
{
	return process->record_path ? process->record_path : process->profile.path;
}

const char *hl_process_title(const struct hl_process *process)
{
	if (process->profile.command)
		return process->profile.command;
	return process->program ? process->program : hl_process_path(process);
}

const char *hl_fate_name(enum hl_fate fate)
{
	static const char *const names[] = {
		[HL_FATE_EXITED] = "exited",     [HL_FATE_RUNNING] = "running", [HL_FATE_KILLED] = "killed",
		[HL_FATE_REPLACED] = "replaced", [HL_FATE_UNKNOWN] = "unknown",
	};

	return names[fate];
}
