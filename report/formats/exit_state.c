#include "report/formats/exit_state.h"

#include "common/run/identity.h"
#include "common/sys/process.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

struct local_machine {
	char host[HL_RECORD_FIELD_SIZE], hidden_host[HL_RECORD_FIELD_SIZE], boot_id[HL_BOOT_ID_SIZE];
	uint32_t pid_namespace;
	bool has_proc;
};

static const struct local_machine *this_machine(void)
{
	static struct local_machine machine;
	static bool known;

	if (!known) {
		struct hl_process_status self;
		hl_identity_host(machine.host);
		hl_identity_hidden_host(machine.hidden_host);
		hl_process_boot_id(machine.boot_id);
		machine.has_proc = hl_process_status(0, &self);
		machine.pid_namespace = hl_process_pid_namespace();
		known = true;
	}
	return &machine;
}

/* `start_ticks` counts from the boot, as in /proc/PID/stat. */
static bool started_before(uint64_t start_ticks, uint64_t unix_ns)
{
	const double slack_s = 2; /* file times are coarse, and may come from a server's clock */
	struct timespec uptime = { 0 };

	clock_gettime(CLOCK_BOOTTIME, &uptime);
	double boot_s = ((double)hl_unix_time_ns() - (double)uptime.tv_nsec) / 1e9 - (double)uptime.tv_sec;
	return boot_s + (double)start_ticks / (double)sysconf(_SC_CLK_TCK) <= (double)unix_ns / 1e9 + slack_s;
}

enum hl_exit_state hl_exit_state_of_unfinished(const struct hl_sighting *sighting)
{
	const struct local_machine *here = this_machine();
	bool same_host =
		strcmp(sighting->host, here->host) == 0 || strcmp(sighting->host, here->hidden_host) == 0;
	bool boots_known = *sighting->boot_id && *here->boot_id;
	bool same_boot = boots_known && strcmp(sighting->boot_id, here->boot_id) == 0;
	struct hl_process_status status;

	if (!here->has_proc || (!same_host && !same_boot))
		return HL_EXIT_UNKNOWN;
	if (boots_known && !same_boot)
		return HL_EXIT_KILLED;
	if (sighting->pid_namespace && here->pid_namespace && sighting->pid_namespace != here->pid_namespace)
		return HL_EXIT_UNKNOWN;
	if (sighting->pid > 0 && hl_process_status(sighting->pid, &status) && status.alive) {
		if (sighting->start_ticks
		            ? status.start_ticks == sighting->start_ticks
		            : same_host && started_before(status.start_ticks, sighting->seen_unix_ns))
			return HL_EXIT_RUNNING;
	}
	/* Another host name within the same boot is a container, which has pids of its own. */
	return same_host ? HL_EXIT_KILLED : HL_EXIT_UNKNOWN;
}

void hl_process_set_end(struct hl_process *process, uint32_t exit_code, const struct hl_child_entry *entries,
                        size_t count)
{
	if (exit_code && process->exit_state != HL_EXIT_RUNNING)
		process->exit = (struct hl_exit){ .has_status = true, .status = (uint8_t)(exit_code - 1) };
	for (size_t i = 0; i < MIN(count, (size_t)HL_MOST_CHILD_ENTRIES); i++)
		if ((entries[i].max_rss_bytes | entries[i].faulted_bytes) <= INT64_MAX)
			HL_PUSH(process->children, entries[i]);
}

/* False if /proc has no VmHWM for the process, as for a zombie. */
static bool read_rss(struct hl_record *record)
{
	char path[32], line[256];
	int64_t vmhwm = -1;

	snprintf(path, sizeof path, "/proc/%d/status", record->pid);
	FILE *status = fopen(path, "re");
	if (!status)
		return false;
	while (fgets(line, sizeof line, status))
		if (hl_starts_with(line, "VmHWM:"))
			vmhwm = strtoll(line + strlen("VmHWM:"), NULL, 10) * 1024;
		else if (hl_starts_with(line, "VmRSS:"))
			record->vmrss_bytes = strtoll(line + strlen("VmRSS:"), NULL, 10) * 1024;
	fclose(status);
	record->vmhwm_bytes = MAX(record->vmhwm_bytes, vmhwm);
	return vmhwm >= 0;
}

void hl_process_update_rss(struct hl_process *process)
{
	if (process->pack)
		return;
	if (process->exit_state == HL_EXIT_RUNNING)
		process->rss_is_old = !read_rss(&process->record);
	else
		process->rss_is_old =
			process->exit_state == HL_EXIT_KILLED || process->exit_state == HL_EXIT_UNKNOWN;
	if (process->rss_is_old && process->exit.is_own_rss) {
		process->record.vmhwm_bytes = MAX(process->record.vmhwm_bytes, process->exit.max_rss_bytes);
		process->rss_is_old = false;
	}
}
