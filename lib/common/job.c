#include "common/job.h"

#include "common/options.h"
#include "common/process.h"
#include "common/sys.h"

#include <string.h>

/* In order of precedence. The other columns count only beside their own rank variable: mpirun inside a
 * Slurm allocation leaves Slurm's values in place, and they are not its own. */
static const struct {
	const char *rank, *rank_count, *rank_on_host;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK" },
	{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID" },
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID" },
};

static int number_in(char *const *environment, const char *name)
{
	const char *text = hl_environment_get(environment, name);
	uint64_t value;

	return text && hl_scan_number(&text, 10, &value) && !*text && value <= INT32_MAX ? (int)value : -1;
}

static void read_id(char id[HL_SLURM_ID_SIZE], char *const *environment, const char *name)
{
	const char *value = hl_environment_get(environment, name);
	struct hl_text text = hl_text_in(id, HL_SLURM_ID_SIZE);

	hl_text_add(&text, value ? value : "");
}

void hl_job_read(struct hl_job *job, char *const *environment)
{
	const char *id = hl_environment_get(environment, "SLURM_JOB_ID");

	*job = (struct hl_job){ .rank = -1, .rank_count = -1, .rank_on_host = -1 };
	hl_record_set_field(job->id, id ? id : "");
	if (id) {
		read_id(job->slurm.job, environment, "SLURM_JOB_ID");
		read_id(job->slurm.array_job, environment, "SLURM_ARRAY_JOB_ID");
		read_id(job->slurm.array_task, environment, "SLURM_ARRAY_TASK_ID");
		read_id(job->slurm.step, environment, "SLURM_STEP_ID");
	}
	for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
		job->rank = number_in(environment, launchers[i].rank);
		if (job->rank >= 0) {
			job->rank_count = number_in(environment, launchers[i].rank_count);
			job->rank_on_host = number_in(environment, launchers[i].rank_on_host);
			return;
		}
	}
}

/* MPICH names its launch nowhere in the environment. But the proxy that starts the ranks of each node has
 * the address of the one mpiexec among its arguments. */
static bool add_hydra_address(uint64_t *key)
{
	enum { MAX_WRAPPERS = 8 };
	static const char option[] = "--control-port";
	struct hl_process_status status;
	int pid = 0;

	for (int step = 0; step <= MAX_WRAPPERS && hl_process_status(pid, &status); step++) {
		char path[32], arguments[512];
		struct hl_text text = HL_TEXT(path);

		pid = status.parent_pid;
		hl_text_format(&text, "/proc/%d/cmdline", pid);
		long length = hl_sys_read_file(path, arguments, sizeof arguments);
		if (length <= 0)
			break;
		const char *found = memmem(arguments, (size_t)length, option, sizeof option);
		if (found) {
			*key = hl_hash_string(*key, found + sizeof option);
			return true;
		}
	}
	return false;
}

static bool add_variable(uint64_t *key, char *const *environment, const char *name)
{
	const char *value = hl_environment_get(environment, name);

	if (value)
		*key = hl_hash_string(*key, value);
	return value;
}

bool hl_job_launch_key(const struct hl_job *job, char *const *environment, uint64_t *key)
{
	const char *id = hl_environment_get(environment, "SLURM_JOB_ID");

	*key = hl_hash_string(0, id ? id : "");
	add_variable(key, environment, "SLURM_RESTART_COUNT");
	/* Slurm's step comes last: under mpirun, the ranks on mpirun's own node are in no step. */
	if (add_variable(key, environment, "OMPI_MCA_orte_precondition_transports") ||
	    add_variable(key, environment, "PMIX_NAMESPACE") ||
	    (hl_environment_get(environment, "MPI_LOCALRANKID") && add_hydra_address(key)) ||
	    add_variable(key, environment, "PMI_JOBID") || add_variable(key, environment, "SLURM_STEP_ID"))
		return true;
	*key = hl_hash_string(*key + (uint64_t)job->rank_count, "ranks");
	return false;
}
