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
	*process = (struct hl_process){ 0 };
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
	return hl_process_has(process, HL_HAS_CLOCK) ? hl_end_words[hl_end_of(process)].state : "snapshot";
}
