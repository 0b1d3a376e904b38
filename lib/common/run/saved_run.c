#include "common/run/saved_run.h"

#include <string.h>

/* A rank's record does not hold the tag of its launch. Without a profile, run.procs may tell. */
static bool find_launch(const char *name, const struct hl_record *owner, const struct hl_run_env *run,
                        uint32_t *tag)
{
	uint32_t tags[HL_MAX_RUNS_IN_PROCS];
	int count = hl_procs_tags(name, tags, HL_MAX_RUNS_IN_PROCS);
	uint64_t newest_ns = 0;

	for (int i = 0; i < count; i++) {
		*tag = tags[i];
		if (hl_procs_is_launch_of(name, owner, *tag))
			return true;
	}
	for (int i = 0; i < count; i++) {
		if (tags[i] == (uint32_t)run->id && hl_run_env_knows_its_ranks(run))
			continue;
		struct hl_survey survey = hl_procs_survey(&(struct hl_procs){ .name = name, .tag = tags[i] });
		if (survey.count && survey.last.owner.rank >= 0 && survey.last.began_ns > newest_ns &&
		    strcmp(survey.last.owner.job, owner->job) == 0) {
			newest_ns = survey.last.began_ns;
			*tag = tags[i];
		}
	}
	return newest_ns;
}

struct hl_saved_run hl_saved_run_of(const char *name, const struct hl_saved_process *first,
                                    const struct hl_run_env *run)
{
	uint32_t by_pid = hl_name_tag_of_root(first->owner.host, first->owner.pid), tag = by_pid;
	bool knows_tag = true;

	if (first->has_profile)
		tag = (uint32_t)first->run_id;
	else if (first->owner.rank >= 0)
		knows_tag = find_launch(name, &first->owner, run, &tag);
	tag = knows_tag ? tag : by_pid;
	return (struct hl_saved_run){ first, { .name = name, .tag = tag }, knows_tag, tag };
}

bool hl_saved_run_is_of_another_job(const struct hl_saved_run *earlier, const struct hl_record *owner,
                                    const struct hl_run_env *run, const struct hl_job *job)
{
	if (*owner->job && strcmp(owner->job, job->id) != 0)
		return true;
	/* Under info:hidden a record names no job. Each launch of ranks in a job counts as a step. */
	bool may_be_slurm = *owner->job || hl_starts_with(owner->host, HL_HIDDEN_HOST_PREFIX);
	if (!may_be_slurm || !*job->slurm.job || (*owner->job && owner->rank < 0 && job->rank < 0))
		return false;
	return earlier->knows_tag ? earlier->procs.tag != (uint32_t)run->id
	                          : run->flags & HL_RUN_UNIQUE_TAG || !*owner->job;
}

enum hl_liveness hl_saved_run_liveness(const struct hl_saved_run *earlier, const struct hl_survey *survey)
{
	return earlier->first ? HL_MAX(earlier->first->liveness, survey->liveness) : survey->liveness;
}
