#include "common/run/clear.h"

#include "common/run/earlier.h"
#include "common/run/files.h"
#include "common/run/prune.h"
#include "common/run/saved_run.h"

#include <string.h>

static HL_LARGE_BSS char path[PATH_MAX], own_record[PATH_MAX];

/* The run that is beginning. */
static struct {
	const struct hl_run_env *run;
	const struct hl_identity *self;
	struct hl_clearing *clearing;
	bool own_rank_still_runs; /* the process that had this rank in the earlier run */
	int moved_rank;           /* of the killed run that was moved, if there is one */
	bool has_moved_killed_run;
} new_run;

static const char *root_record(const struct hl_run_env *run)
{
	struct hl_strbuf text = HL_TEXT(own_record);

	hl_run_env_root_record(run, &text);
	return own_record;
}

static void set_result(struct hl_clearing *clearing, const char *file, const char *why)
{
	HL_SNPRINTF(clearing->path, "%s", file);
	clearing->why = why;
	*clearing->removal = '\0';
}

static int refuse(struct hl_clearing *clearing, const char *file, const char *why)
{
	set_result(clearing, file, why);
	return -EEXIST;
}

const char *hl_clear_name_to_lock(const struct hl_run_env *run)
{
	if (!(run->flags & HL_RUN_ROOT_IS_RANK) || !hl_run_env_knows_its_ranks(run) ||
	    hl_sys_exists(root_record(run)))
		return run->name;
	return HL_SNPRINTF(path, "%s.%lu", run->name, run->root_rank);
}

/* An empty file may be replaced too, since that is what mktemp leaves. */
static int check_record(const char *name, struct hl_clearing *clearing)
{
	struct hl_record record;
	struct stat status;
	int found = hl_record_read_owner(name, &record);

	if (found == 0 || found == -ENOENT || hl_sys_stat(name, &status) < 0 || !status.st_size)
		return 0;
	return found == -EINVAL ? refuse(clearing, name, HL_FOREIGN_FILE) : found;
}

int hl_clear_check(const struct hl_run_env *run, struct hl_clearing *clearing)
{
	static const char *const folders[] = { HL_PROCS_SUFFIX, HL_EARLIER_SUFFIX };
	struct hl_record record;

	/* Every rank looks at rank 0's name too, so that all of a job stop. */
	int result = check_record(run->name, clearing);
	if (result == 0 && run->flags & HL_RUN_ROOT_IS_RANK)
		result = check_record(root_record(run), clearing);
	if (result < 0)
		return result;
	if (hl_record_read_owner(
		    hl_path_beside(path, run->name, hl_ends_with(run->name, ".csv") ? "" : ".csv"),
		    &record) == 0)
		return refuse(clearing, path, "the two records would share one profile");
	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
		if (hl_file_is_planted(hl_path_beside(path, run->name, folders[i])))
			return refuse(clearing, path, "it is another user's, in a shared folder");
	return 0;
}

static int move(const char *name, const struct hl_saved_run *earlier, const char *why,
                struct hl_clearing *clearing)
{
	static HL_LARGE_BSS char to[PATH_MAX];
	int result = hl_folder_make(hl_path_beside(path, name, HL_EARLIER_SUFFIX));

	if (result < 0) {
		set_result(clearing, path, NULL);
		return result;
	}
	hl_path_in_slot(to, name, hl_earlier_free_slot(name, earlier->slot), ".csv");
	if (earlier->first)
		result = hl_earlier_move_process(name, to);
	if (result == 0)
		result = hl_procs_move(&earlier->procs, to);
	bool has_only_profile = earlier->first && !earlier->first->has_record;
	if (result < 0 || !clearing->why)
		set_result(clearing, has_only_profile ? hl_path_beside(path, to, HL_PROFILE_SUFFIX) : to,
		           result < 0 ? NULL : why);
	return result;
}

/* Without a unique tag or a rank count, a process that looks like part of the earlier launch may be the first
 * of this one. That is so if its rank is the highest, and it began after all the others had ended. */
static bool may_hold_added_rank(const struct hl_saved_run *earlier, const struct hl_survey *survey)
{
	return earlier->procs.includes && !(new_run.run->flags & HL_RUN_UNIQUE_TAG) &&
	       new_run.self->job.rank_count < 0 && survey->last_is_alone &&
	       survey->last.owner.rank > new_run.self->job.rank &&
	       (!earlier->first || survey->last.began_ns > earlier->first->written_ns);
}

static int remove_or_move(const struct hl_saved_run *earlier)
{
	static const char *const reasons[] = {
		[HL_LIVENESS_KILLED] = "has a process that did not exit",
		[HL_LIVENESS_UNKNOWN] = "has not exited on another host",
		[HL_LIVENESS_RUNNING] = "is still going",
	};
	struct hl_survey survey = hl_procs_survey(&earlier->procs);
	const struct hl_record *owner = earlier->first ? &earlier->first->owner : &survey.last.owner;
	enum hl_liveness liveness = hl_saved_run_liveness(earlier, &survey);
	const char *why = reasons[liveness];

	if (!why && (earlier->first || survey.count) &&
	    hl_saved_run_is_of_another_job(earlier, owner, new_run.run, &new_run.self->job))
		why = "is of another Slurm job or step";
	if (!why && may_hold_added_rank(earlier, &survey))
		why = "may hold a rank of this launch";
	if (liveness == HL_LIVENESS_KILLED) {
		new_run.has_moved_killed_run = true;
		new_run.moved_rank = owner->rank;
	}
	if (why)
		return move(new_run.run->name, earlier, why, new_run.clearing);
	if (earlier->first)
		hl_process_files_remove(new_run.run->name);
	hl_procs_move(&earlier->procs, NULL);
	return 0;
}

static bool is_own_rank(const struct hl_saved_process *process)
{
	return process->owner.rank == new_run.self->job.rank;
}

/* Tells two launches with one tag apart, for the first rank that finds its own earlier record and so clears
 * the whole earlier launch. Only a rank that had no earlier record can have started anew before that. */
static bool is_of_earlier_launch(const struct hl_saved_process *process)
{
	if (is_own_rank(process))
		return true;
	return process->liveness == HL_LIVENESS_RUNNING ? new_run.own_rank_still_runs
	                                                : process->written_ns < new_run.run->start_unix_ns;
}

/* This rank ran before under the same tag, which the other ranks may be using right now. */
static int clear_repeat(const struct hl_saved_process *own, const struct hl_saved_process *first)
{
	struct hl_saved_run earlier = {
		.procs = { .name = new_run.run->name, .tag = (uint32_t)new_run.run->id }, .knows_tag = true
	};

	new_run.own_rank_still_runs = own->liveness == HL_LIVENESS_RUNNING;
	if (hl_run_env_knows_its_ranks(new_run.run)) {
		earlier.procs.includes = is_own_rank;
		earlier.slot = hl_name_tag_of_root(own->owner.host, own->owner.pid);
	} else {
		earlier.procs.includes = is_of_earlier_launch;
		earlier.slot = earlier.procs.tag;
	}
	earlier.first = first && earlier.procs.includes(first) ? first : NULL;
	return remove_or_move(&earlier);
}

static bool has_own_tag(const struct hl_saved_run *earlier)
{
	if (earlier->knows_tag)
		return earlier->procs.tag == (uint32_t)new_run.run->id;
	return !(new_run.run->flags & HL_RUN_UNIQUE_TAG) &&
	       strcmp(earlier->first->owner.job, new_run.self->job.id) == 0;
}

static int clear_as_rank(void)
{
	struct hl_saved_process own, first;

	if (!hl_saved_process_read(&own, root_record(new_run.run)))
		return 0;
	if (!hl_saved_process_read(&first, new_run.run->name))
		return clear_repeat(&own, NULL);
	struct hl_saved_run earlier = hl_saved_run_of(new_run.run->name, &first, new_run.run);
	return clear_repeat(&own, has_own_tag(&earlier) ? &first : NULL);
}

/* Whether another live process of this launch claims this rank. That happens below a launcher that heapline
 * does not know. If all such processes ended before this one began, this is a rerun. */
static bool is_rank_taken(void)
{
	enum { START_NS = 1000000000 };
	const struct hl_run_env *run = new_run.run;
	struct hl_saved_process owner;

	if (!(run->flags & HL_RUN_UNIQUE_TAG) || new_run.self->job.rank_count == 1 ||
	    !hl_saved_process_read(&owner, root_record(run)) || !is_own_rank(&owner))
		return false;
	/* A process that is only starting has no file yet that names its launch. */
	if (!(run->flags & HL_RUN_ROOT_IS_RANK)) {
		struct hl_saved_run named = hl_saved_run_of(run->name, &owner, run);
		if (named.knows_tag ? named.procs.tag != (uint32_t)run->id
		                    : owner.began_ns + START_NS < run->start_unix_ns)
			return false;
	}
	struct hl_procs of_rank = { .name = run->name, .tag = (uint32_t)run->id, .includes = is_own_rank };
	return owner.liveness >= HL_LIVENESS_UNKNOWN || owner.written_ns >= run->start_unix_ns ||
	       hl_procs_survey(&of_rank).liveness >= HL_LIVENESS_UNKNOWN;
}

/* A process that was writing while its run was moved is about to move its files to run.earlier itself. */
static bool is_about_to_follow(const struct hl_procs *procs)
{
	return procs->tag != (uint32_t)new_run.run->id &&
	       hl_earlier_free_slot(procs->name, procs->tag) != procs->tag &&
	       hl_procs_survey(procs).liveness != HL_LIVENESS_KILLED;
}

static int clear_name(void)
{
	const char *name = new_run.run->name;
	bool shares_tag = new_run.run->flags & HL_RUN_HAS_PEERS;
	struct hl_saved_run named = { 0 };
	struct hl_saved_process first;
	uint32_t tags[HL_MAX_RUNS_IN_PROCS];
	struct stat status;
	int result = 0;

	if (hl_saved_process_read(&first, name)) {
		named = hl_saved_run_of(name, &first, new_run.run);
		result = shares_tag && has_own_tag(&named) ? clear_repeat(&first, &first)
		                                           : remove_or_move(&named);
	} else {
		hl_process_files_remove(name);
	}
	/* Any other run in run.procs has no first process: a filter left it out, or it has yet to start. */
	for (int i = hl_procs_tags(name, tags, HL_MAX_RUNS_IN_PROCS); result == 0 && i-- > 0;) {
		struct hl_saved_run other = { .procs = { .name = name, .tag = tags[i] },
			                      .knows_tag = true,
			                      .slot = tags[i] };

		if (!(named.first && tags[i] == named.procs.tag) &&
		    !(shares_tag && tags[i] == (uint32_t)new_run.run->id) &&
		    !is_about_to_follow(&other.procs))
			result = remove_or_move(&other);
	}
	if (result == 0 && hl_sys_stat(name, &status) == 0 && !status.st_size)
		hl_sys_unlink(name);
	return result;
}

/* The new run's files are to be no more open than the file that they replace. */
static void inherit_umask(struct hl_run_env *run, const char *file)
{
	struct stat status;

	if (hl_sys_stat(file, &status) == 0)
		run->umask |= hl_umask_of_file(status.st_mode);
}

int hl_clear_earlier_run(struct hl_run_env *run, const struct hl_identity *self, struct hl_clearing *clearing)
{
	new_run = (__typeof__(new_run)){ .run = run, .self = self, .clearing = clearing };
	clearing->why = NULL;
	inherit_umask(run, run->name);
	inherit_umask(run, hl_path_beside(path, run->name, HL_PROFILE_SUFFIX));
	hl_files_add_umask((unsigned)run->umask);

	uint32_t slot;
	if (hl_run_env_knows_its_ranks(run)) {
		hl_earlier_choose_slots(run, self);
		if (hl_earlier_find(run, &slot)) { /* the launch was moved before this rank began */
			hl_run_env_move(run, slot);
			return 0;
		}
	}
	if (is_rank_taken()) {
		run->flags |= HL_RUN_RANK_IS_TAKEN | HL_RUN_ROOT_IS_RANK | HL_RUN_HAS_PEERS;
		hl_earlier_choose_slots(run, self);
		return 0;
	}
	int result = run->flags & HL_RUN_ROOT_IS_RANK ? clear_as_rank() : clear_name();
	if (result < 0)
		return result;
	if (new_run.has_moved_killed_run)
		hl_prune_killed_runs(run, &self->job, new_run.moved_rank, clearing->removal,
		                     sizeof clearing->removal);
	hl_earlier_choose_slots(run, self);
	if (self->job.rank == 0 && self->job.rank_count > 1 && run->flags & HL_RUN_HAS_PEERS) {
		struct hl_record owner = hl_identity_record(self);
		hl_procs_mark_launch(run->name, &owner, (uint32_t)run->id);
	}
	return 0;
}

int hl_clear_step_aside(struct hl_run_env *run)
{
	int result = hl_folder_make(hl_path_beside(path, run->name, HL_EARLIER_SUFFIX));
	struct hl_strbuf to = HL_TEXT(path);

	if (result < 0)
		return result;
	hl_run_env_move(run, (uint32_t)run->slots[0]);
	hl_run_env_name(run, &to, NULL);
	return hl_procs_move(&(struct hl_procs){ .name = run->name, .tag = (uint32_t)run->id }, path);
}

int hl_clear_rival(struct hl_run_env *run, const struct hl_saved_process *rival, struct hl_clearing *clearing)
{
	enum { ROUNDING_NS = 1000000 }; /* a record's times are in milliseconds */

	clearing->why = NULL;
	if (rival->began_ns + ROUNDING_NS < run->start_unix_ns) {
		struct hl_saved_run earlier = hl_saved_run_of(run->name, rival, run);
		return move(run->name, &earlier, "was still going when a newer one began", clearing);
	}
	int result = hl_clear_step_aside(run);
	if (run->moved_to)
		set_result(clearing, root_record(run), "was still going when a newer one began");
	return result;
}
