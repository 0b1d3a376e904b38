#include "common/run/saved_process.h"

#include "common/format/pool.h"
#include "common/format/profile.h"
#include "common/run/files.h"
#include "common/run/identity.h"
#include "common/run/names.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>

static HL_LARGE_BSS char profile_path[PATH_MAX];

/* The host, the job and the boot id are a profile's first strings. */
static HL_LARGE_BSS struct {
	struct hl_profile_header header;
	struct hl_chunk chunk;
	char strings[256];
} profile;

static const char *profile_string(uint32_t id)
{
	uint32_t offset = id - profile.chunk.first_id;

	return id && profile.chunk.type == HL_CHUNK_STRINGS && offset < sizeof profile.strings
	               ? profile.strings + offset
	               : "";
}

static bool read_profile(const char *record)
{
	hl_path_beside(profile_path, record, HL_PROFILE_SUFFIX);
	return hl_sys_read_file(profile_path, (char *)&profile, sizeof profile) == sizeof profile - 1 &&
	       memcmp(profile.header.magic, HL_PROFILE_MAGIC, HL_PROFILE_MAGIC_SIZE) == 0;
}

static bool is_this_host(const char *host)
{
	char own[HL_RECORD_FIELD_SIZE];

	hl_identity_host(own);
	if (strcmp(host, own) != 0)
		hl_identity_hidden_host(own);
	return strcmp(host, own) == 0;
}

/* A record has no start time to compare. But a process that began after the record was written has only
 * reused the pid. */
static enum hl_liveness liveness_by_record(const struct hl_saved_process *process)
{
	const uint64_t slack_ns = 2000000000; /* some file systems have coarse times */
	struct hl_process_status status;
	struct timespec uptime = { 0 };
	int pid = process->owner.pid;

	if (pid <= 0 || pid == hl_sys_getpid() || HL_SYS(SYS_kill, pid, 0) == -ESRCH)
		return HL_LIVENESS_KILLED;
	if (!hl_process_status(pid, &status))
		return HL_LIVENESS_RUNNING;
	HL_SYS(SYS_clock_gettime, CLOCK_BOOTTIME, &uptime);
	uint64_t boot_ns = hl_unix_time_ns() - hl_nanoseconds(uptime);
	uint64_t start_ns = boot_ns + status.start_ticks * (1000000000 / getauxval(AT_CLKTCK));
	return status.alive && start_ns <= process->written_ns + slack_ns ? HL_LIVENESS_RUNNING
	                                                                  : HL_LIVENESS_KILLED;
}

static enum hl_liveness liveness_by_profile(struct hl_saved_process *process)
{
	const struct hl_profile_header *header = &profile.header;
	const char *its_boot = profile_string(header->boot_id);
	char boot[HL_BOOT_ID_SIZE];
	struct hl_process_status status;

	hl_process_boot_id(boot);
	if (*boot && *its_boot && strcmp(boot, its_boot) != 0)
		return HL_LIVENESS_KILLED;
	/* Another container's pids mean nothing here, but a process that runs has its profile mapped. */
	if (header->pid_namespace != hl_process_pid_namespace())
		return !(header->flags & HL_FLAG_UNMAPPED) && hl_file_check_writers(profile_path) == -EAGAIN
		               ? HL_LIVENESS_RUNNING
		               : HL_LIVENESS_KILLED;
	if (!header->start_ticks || !hl_process_status(header->pid, &status))
		return liveness_by_record(process);
	if (!status.alive || status.start_ticks != header->start_ticks)
		return HL_LIVENESS_KILLED;
	process->is_caller = header->pid == hl_sys_getpid();
	return process->is_caller ? HL_LIVENESS_EXITED : HL_LIVENESS_RUNNING;
}

static uint64_t modified_ns(const char *path)
{
	struct stat status;

	hl_sys_stat(path, &status);
	return hl_nanoseconds(status.st_mtim);
}

static void read_record(struct hl_saved_process *process, const char *record)
{
	*process = (struct hl_saved_process){ 0 };
	process->has_record = hl_record_read_owner(record, &process->owner) == 0;
	if (process->has_record) {
		process->written_ns = modified_ns(record);
		process->began_ns = process->written_ns - process->owner.elapsed_ns;
	}
}

static bool add_profile(struct hl_saved_process *process, const char *record)
{
	const struct hl_profile_header *header = &profile.header;
	struct hl_record *owner = &process->owner;

	process->has_profile = read_profile(record);
	if (!process->has_profile && !process->has_record)
		return false;
	if (!process->has_record) {
		*owner = (struct hl_record){ .rank = header->rank, .pid = header->pid };
		hl_record_set_field(owner->host, profile_string(header->host));
		hl_record_set_field(owner->job, profile_string(header->job));
		process->written_ns = modified_ns(profile_path);
	}
	bool has_exited = owner->complete;
	if (process->has_profile) {
		process->run_id = header->run_id;
		process->began_ns = header->start_unix_ns;
		/* After exec, the first process goes on in a program that heapline may be unable to
		 * record. */
		has_exited = (owner->complete && owner->pid == header->pid) ||
		             header->state == HL_STATE_EXITED ||
		             (header->state == HL_STATE_REPLACED && !(header->flags & HL_FLAG_ROOT));
	}
	process->liveness = has_exited                   ? HL_LIVENESS_EXITED
	                    : !is_this_host(owner->host) ? HL_LIVENESS_UNKNOWN
	                    : process->has_profile       ? liveness_by_profile(process)
	                                                 : liveness_by_record(process);
	return true;
}

/* The children in a process's pool count as a part of it. Those that still run have the pool open. */
static void add_pool(struct hl_saved_process *process, const char *record)
{
	struct hl_pool_part part;
	enum hl_liveness liveness = HL_LIVENESS_EXITED;

	int fd = hl_sys_open(hl_path_beside(profile_path, record, HL_POOL_SUFFIX),
	                     O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
	if (fd < 0)
		return;
	for (uint64_t at = 0; hl_pool_find_member(fd, &at, &part); at = hl_pool_part_end(at, &part))
		if (HL_SYS(SYS_pread64, fd, &profile.header, sizeof profile.header, at + part.header_size) >
		            0 &&
		    profile.header.state == HL_STATE_STARTED)
			liveness = HL_LIVENESS_KILLED;
	hl_sys_close(fd);
	if (hl_file_check_writers(profile_path) == -EAGAIN)
		liveness = HL_LIVENESS_RUNNING;
	process->liveness = HL_MAX(process->liveness, liveness);
}

bool hl_saved_process_read(struct hl_saved_process *process, const char *record)
{
	read_record(process, record);
	if (!add_profile(process, record))
		return false;
	add_pool(process, record);
	return true;
}

bool hl_saved_process_read_entry(struct hl_saved_process *process, char *path)
{
	bool is_record = hl_ends_with(path, ".csv");

	if (!is_record && !hl_ends_with(path, HL_PROFILE_SUFFIX))
		return false;
	memcpy(strrchr(path, '.'), ".csv", sizeof ".csv");
	read_record(process, path);
	if (process->has_record != is_record ||
	    !((is_record && process->owner.complete) || add_profile(process, path)))
		return false;
	add_pool(process, path);
	return true;
}
