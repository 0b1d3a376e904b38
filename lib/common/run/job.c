#include "common/run/job.h"

#include "common/options/options.h"

static void read_id(char id[HL_SLURM_ID_SIZE], char *const *environment, const char *name)
{
	const char *value = hl_environment_get(environment, name);

	hl_snprintf(id, HL_SLURM_ID_SIZE, "%s", value ? value : "");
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
	job->launcher = hl_launcher_find(environment);
	if (job->launcher) {
		job->rank = hl_launcher_number(environment, job->launcher->rank);
		job->rank_count = hl_launcher_number(environment, job->launcher->rank_count);
		job->rank_on_host = hl_launcher_number(environment, job->launcher->rank_on_host);
	}
}

bool hl_job_launch_key(const struct hl_job *job, char *const *environment, uint64_t *key)
{
	const char *restarts = hl_environment_get(environment, "SLURM_RESTART_COUNT");

	*key = hl_hash_string(hl_hash_string(0, job->slurm.job), restarts ? restarts : "");
	bool is_unique = hl_launcher_identify(job->launcher, key, environment);
	*key = hl_hash_string(*key + (uint64_t)job->rank_count, "ranks");
	return is_unique;
}
