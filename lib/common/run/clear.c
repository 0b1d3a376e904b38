#include "common/run/clear.h"

#include "common/run/earlier.h"
#include "common/run/files.h"
#include "common/run/identity.h"
#include "common/run/procs.h"
#include "common/sys/folder.h"
#include "common/sys/large_bss.h"

#include <string.h>

/* More tags than that in one run.procs wait for the next run. */
enum { MAX_TAGS = 32, LAST_KILLED_RUNS = 8 };

static HL_LARGE_BSS char path[PATH_MAX], own_record[PATH_MAX];

/* The run that is beginning. */
static struct {
	const struct hl_run_env *run;
	const struct hl_identity *self;
	struct hl_clearing *clearing;
	bool ran_and_runs; /* its rank's earlier process is still running */
	int moved_rank;    /* of the killed run that it has moved */
	bool has_moved_killed_run;
} now;

/* An earlier run. */
struct earlier {
	const struct hl_saved_process *first; /* under the name itself; NULL if there is none */
	struct hl_procs procs;
	bool knows_tag;
	uint32_t slot; /* the first to try */
};

static const char *beside(const char *record, const char *suffix)
{
	struct hl_strbuf text = HL_TEXT(path);

	hl_name_beside(&text, record, suffix);
	return path;
}

static const char *root_record(const struct hl_run_env *run)
{
	struct hl_strbuf text = HL_TEXT(own_record);

	hl_run_env_root_record(run, &text);
	return own_record;
}

static void tell(struct hl_clearing *clearing, const char *file, const char *why)
{
	struct hl_strbuf text = HL_TEXT(clearing->path);

	hl_strbuf_add(&text, file);
	clearing->why = why;
	*clearing->removal = '\0';
}

static int refuse(struct hl_clearing *clearing, const char *file, const char *why)
{
	tell(clearing, file, why);
	return -EEXIST;
}

const char *hl_clear_name_to_lock(const struct hl_run_env *run)
{
	struct hl_strbuf text = HL_TEXT(path);

	if (!(run->flags & HL_RUN_ROOT_IS_RANK) || !hl_run_env_knows_its_ranks(run) ||
	    hl_sys_exists(root_record(run)))
		return run->name;
	hl_strbuf_format(&text, "%s.%lu", run->name, run->root_rank);
	return path;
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
	if (hl_record_read_owner(beside(run->name, hl_ends_with(run->name, ".csv") ? "" : ".csv"), &record) ==
	    0)
		return refuse(clearing, path, "the two records would share one profile");
	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
		if (hl_file_is_planted(beside(run->name, folders[i])))
			return refuse(clearing, path, "it is another user's, in a shared folder");
	return 0;
}

static bool is_of_another_job(const struct earlier *earlier, const struct hl_record *owner)
{
	const struct hl_job *job = &now.self->job;

	if (*owner->job && strcmp(owner->job, job->id) != 0)
		return true;
	/* Under info:hidden a record names no job. Each launch of ranks in a job counts as a step. */
	bool may_be_slurm = *owner->job || hl_starts_with(owner->host, HL_HIDDEN_HOST_PREFIX);
	if (!may_be_slurm || !*job->slurm.job || (*owner->job && owner->rank < 0 && job->rank < 0))
		return false;
	return earlier->knows_tag ? earlier->procs.tag != (uint32_t)now.run->id
	                          : now.run->flags & HL_RUN_UNIQUE_TAG || !*owner->job;
}

static int move(const char *name, const struct earlier *earlier, const char *why,
                struct hl_clearing *clearing)
{
	static HL_LARGE_BSS char to[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(to);
	int result = hl_earlier_make(name);

	if (result < 0) {
		tell(clearing, beside(name, HL_EARLIER_SUFFIX), NULL);
		return result;
	}
	hl_name_in_slot(&text, name, hl_earlier_free_slot(name, earlier->slot), ".csv");
	if (earlier->first)
		result = hl_earlier_move_process(name, to);
	if (result == 0)
		result = hl_procs_move(&earlier->procs, to);
	bool has_only_profile = earlier->first && !earlier->first->has_record;
	if (result < 0 || !clearing->why)
		tell(clearing, has_only_profile ? beside(to, HL_PROFILE_SUFFIX) : to,
		     result < 0 ? NULL : why);
	return result;
}

/* Where launches share a tag and do not give their size, a rank above all others that began after they had
 * ended may be the first of a larger launch. */
static bool may_hold_added_rank(const struct earlier *earlier, const struct hl_survey *survey)
{
	return earlier->procs.includes && !(now.run->flags & HL_RUN_UNIQUE_TAG) &&
	       now.self->job.rank_count < 0 && survey->last_is_alone &&
	       survey->last.owner.rank > now.self->job.rank &&
	       (!earlier->first || survey->last.began_ns > earlier->first->written_ns);
}

static enum hl_liveness liveness_of(const struct earlier *earlier, const struct hl_survey *survey)
{
	return earlier->first && earlier->first->liveness > survey->liveness ? earlier->first->liveness
	                                                                     : survey->liveness;
}

static int remove_or_move(const struct earlier *earlier)
{
	static const char *const reasons[] = {
		[HL_LIVENESS_KILLED] = "has a process that did not exit",
		[HL_LIVENESS_UNKNOWN] = "has not exited on another host",
		[HL_LIVENESS_RUNNING] = "is still going",
	};
	struct hl_survey survey = hl_procs_survey(&earlier->procs);
	const struct hl_record *owner = earlier->first ? &earlier->first->owner : &survey.last.owner;
	enum hl_liveness liveness = liveness_of(earlier, &survey);
	const char *why = reasons[liveness];

	if (!why && (earlier->first || survey.count) && is_of_another_job(earlier, owner))
		why = "is of another Slurm job or step";
	if (!why && may_hold_added_rank(earlier, &survey))
		why = "may hold a rank of this launch";
	if (liveness == HL_LIVENESS_KILLED) {
		now.has_moved_killed_run = true;
		now.moved_rank = owner->rank;
	}
	if (why)
		return move(now.run->name, earlier, why, now.clearing);
	if (earlier->first)
		hl_process_files_remove(now.run->name);
	hl_procs_remove(&earlier->procs);
	return 0;
}

/* A rank's record does not hold the tag of its launch. Without a profile, run.procs may tell. */
static bool find_launch(const char *name, const struct hl_record *owner, const struct hl_run_env *run,
                        uint32_t *tag)
{
	uint32_t tags[MAX_TAGS];
	int count = hl_procs_tags(name, tags, MAX_TAGS);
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

static struct earlier run_of(const char *name, const struct hl_saved_process *first,
                             const struct hl_run_env *run)
{
	uint32_t by_pid = hl_name_tag_of_root(first->owner.host, first->owner.pid), tag = by_pid;
	bool knows_tag = true;

	if (first->has_profile)
		tag = (uint32_t)first->run_id;
	else if (first->owner.rank >= 0)
		knows_tag = find_launch(name, &first->owner, run, &tag);
	tag = knows_tag ? tag : by_pid;
	return (struct earlier){ first, { .name = name, .tag = tag }, knows_tag, tag };
}

static bool is_own_rank(const struct hl_saved_process *process)
{
	return process->owner.rank == now.self->job.rank;
}

/* The first rank to find its own earlier record clears the whole earlier launch. Only a rank that had no such
 * record can have started before it. */
static bool is_of_earlier_launch(const struct hl_saved_process *process)
{
	if (is_own_rank(process))
		return true;
	return process->liveness == HL_LIVENESS_RUNNING ? now.ran_and_runs
	                                                : process->written_ns < now.run->start_unix_ns;
}

/* This rank ran before under the same tag, which the other ranks may be using right now. */
static int clear_repeat(const struct hl_saved_process *own, const struct hl_saved_process *first)
{
	struct earlier earlier = { .procs = { .name = now.run->name, .tag = (uint32_t)now.run->id },
		                   .knows_tag = true };

	now.ran_and_runs = own->liveness == HL_LIVENESS_RUNNING;
	if (hl_run_env_knows_its_ranks(now.run)) {
		earlier.procs.includes = is_own_rank;
		earlier.slot = hl_name_tag_of_root(own->owner.host, own->owner.pid);
	} else {
		earlier.procs.includes = is_of_earlier_launch;
		earlier.slot = earlier.procs.tag;
	}
	earlier.first = first && earlier.procs.includes(first) ? first : NULL;
	return remove_or_move(&earlier);
}

static bool has_own_tag(const struct earlier *earlier)
{
	if (earlier->knows_tag)
		return earlier->procs.tag == (uint32_t)now.run->id;
	return !(now.run->flags & HL_RUN_UNIQUE_TAG) &&
	       strcmp(earlier->first->owner.job, now.self->job.id) == 0;
}

static int clear_as_rank(void)
{
	struct hl_saved_process own, first;

	if (!hl_saved_process_read(&own, root_record(now.run)))
		return 0;
	if (!hl_saved_process_read(&first, now.run->name))
		return clear_repeat(&own, NULL);
	struct earlier earlier = run_of(now.run->name, &first, now.run);
	return clear_repeat(&own, has_own_tag(&earlier) ? &first : NULL);
}

/* Whether a process of this launch has this rank, and is not over. That happens below a launcher that
 * heapline does not know. If all of them ended before this one began, it is a rerun. */
static bool is_rank_taken(void)
{
	enum { START_NS = 1000000000 };
	const struct hl_run_env *run = now.run;
	struct hl_saved_process owner;

	if (!(run->flags & HL_RUN_UNIQUE_TAG) || now.self->job.rank_count == 1 ||
	    !hl_saved_process_read(&owner, root_record(run)) || !is_own_rank(&owner))
		return false;
	/* A process that is only starting has no file yet that names its launch. */
	if (!(run->flags & HL_RUN_ROOT_IS_RANK)) {
		struct earlier named = run_of(run->name, &owner, run);
		if (named.knows_tag ? named.procs.tag != (uint32_t)run->id
		                    : owner.began_ns + START_NS < run->start_unix_ns)
			return false;
	}
	struct hl_procs of_rank = { .name = run->name, .tag = (uint32_t)run->id, .includes = is_own_rank };
	return owner.liveness >= HL_LIVENESS_UNKNOWN || owner.written_ns >= run->start_unix_ns ||
	       hl_procs_survey(&of_rank).liveness >= HL_LIVENESS_UNKNOWN;
}

/* A process that was writing while its run was moved is about to take its files there. */
static bool is_about_to_follow(const struct hl_procs *procs)
{
	return procs->tag != (uint32_t)now.run->id &&
	       hl_earlier_free_slot(procs->name, procs->tag) != procs->tag &&
	       hl_procs_survey(procs).liveness != HL_LIVENESS_KILLED;
}

static int clear_name(void)
{
	const char *name = now.run->name;
	bool shares_tag = now.run->flags & HL_RUN_HAS_PEERS;
	struct earlier named = { 0 };
	struct hl_saved_process first;
	uint32_t tags[MAX_TAGS];
	struct stat status;
	int result = 0;

	if (hl_saved_process_read(&first, name)) {
		named = run_of(name, &first, now.run);
		result = shares_tag && has_own_tag(&named) ? clear_repeat(&first, &first)
		                                           : remove_or_move(&named);
	} else {
		hl_process_files_remove(name);
	}
	/* Any other run has no first process: a filter left it out, or it has yet to start. */
	for (int i = hl_procs_tags(name, tags, MAX_TAGS); result == 0 && i-- > 0;) {
		struct earlier other = { .procs = { .name = name, .tag = tags[i] },
			                 .knows_tag = true,
			                 .slot = tags[i] };

		if (!(named.first && tags[i] == named.procs.tag) &&
		    !(shares_tag && tags[i] == (uint32_t)now.run->id) && !is_about_to_follow(&other.procs))
			result = remove_or_move(&other);
	}
	if (result == 0 && hl_sys_stat(name, &status) == 0 && !status.st_size)
		hl_sys_unlink(name);
	return result;
}

/* The killed runs in run.earlier that stay, oldest first, with room for one more. */
struct killed_runs {
	struct killed_run {
		uint64_t began_ns;
		uint32_t slot;
	} items[1 + LAST_KILLED_RUNS + 1];
	int count, removed;
	uint32_t last_removed; /* its slot */
};

static char *record_in_slot(uint32_t slot)
{
	struct hl_strbuf text = HL_TEXT(own_record);

	hl_name_in_slot(&text, now.run->name, slot, ".csv");
	return own_record;
}

static bool is_killed_here(struct killed_run *killed)
{
	const char *name = record_in_slot(killed->slot);
	struct hl_saved_process first;
	struct earlier earlier = { .procs = { .name = name } };

	if (hl_saved_process_read(&first, name))
		earlier = run_of(name, &first, now.run);
	else
		earlier.knows_tag = hl_procs_tags(name, &earlier.procs.tag, 1);
	earlier.procs.any_tag = true;
	struct hl_survey survey = hl_procs_survey(&earlier.procs);
	const struct hl_saved_process *process = earlier.first ? earlier.first : &survey.last;
	killed->began_ns = process->began_ns;
	return liveness_of(&earlier, &survey) == HL_LIVENESS_KILLED &&
	       process->owner.rank == now.moved_rank && !is_of_another_job(&earlier, &process->owner);
}

static void prune_entry(int folder, const char *entry, void *context)
{
	struct killed_runs *runs = context;
	const char *suffix = entry;
	uint64_t slot;

	(void)folder;
	if (!hl_scan_number(&suffix, 16, &slot) || suffix - entry != 8 || *suffix != '.')
		return;
	for (int i = 0; i < runs->count; i++)
		if (runs->items[i].slot == slot)
			return;
	struct killed_run killed = { .slot = (uint32_t)slot };
	if (!is_killed_here(&killed))
		return;
	int at = runs->count++;
	for (; at > 0 && runs->items[at - 1].began_ns > killed.began_ns; at--)
		runs->items[at] = runs->items[at - 1];
	runs->items[at] = killed;
	if (runs->count <= 1 + LAST_KILLED_RUNS)
		return;
	runs->last_removed = runs->items[1].slot;
	const char *name = record_in_slot(runs->last_removed);
	hl_process_files_remove(name);
	hl_procs_remove(&(struct hl_procs){ .name = name, .any_tag = true });
	memmove(runs->items + 1, runs->items + 2, LAST_KILLED_RUNS * sizeof *runs->items);
	runs->count--;
	runs->removed++;
}

static void prune_killed_runs(void)
{
	struct killed_runs runs = { 0 };
	struct hl_strbuf text = HL_TEXT(now.clearing->removal);

	hl_folder_list(beside(now.run->name, HL_EARLIER_SUFFIX), prune_entry, &runs);
	if (!runs.removed)
		return;
	hl_strbuf_format(&text, "; removed %s", hl_path_name(record_in_slot(runs.last_removed)));
	if (runs.removed > 1)
		hl_strbuf_format(&text, " and %d more", runs.removed - 1);
	hl_strbuf_format(&text, " there, to keep the first killed run and the last %d", LAST_KILLED_RUNS);
}

static void keep_private(struct hl_run_env *run, const char *file)
{
	struct stat status;

	if (hl_sys_stat(file, &status) == 0)
		run->umask |= hl_umask_of_file(status.st_mode);
}

int hl_clear_earlier_run(struct hl_run_env *run, const struct hl_identity *self, struct hl_clearing *clearing)
{
	now = (__typeof__(now)){ .run = run, .self = self, .clearing = clearing };
	clearing->why = NULL;
	keep_private(run, run->name);
	keep_private(run, beside(run->name, HL_PROFILE_SUFFIX));
	hl_files_add_umask((unsigned)run->umask);

	uint32_t slot;
	if (hl_run_env_knows_its_ranks(run)) {
		hl_earlier_choose_slots(run, self);
		if (hl_earlier_find(run, &slot)) { /* before this rank began */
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
	if (now.has_moved_killed_run)
		prune_killed_runs();
	hl_earlier_choose_slots(run, self);
	if (self->job.rank == 0 && self->job.rank_count > 1 && run->flags & HL_RUN_HAS_PEERS) {
		struct hl_record owner = hl_identity_record(self);
		hl_procs_mark_launch(run->name, &owner, (uint32_t)run->id);
	}
	return 0;
}

int hl_clear_step_aside(struct hl_run_env *run)
{
	struct hl_strbuf to = HL_TEXT(path);
	int result = hl_earlier_make(run->name);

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
		struct earlier earlier = run_of(run->name, rival, run);
		return move(run->name, &earlier, "was still going when a newer one began", clearing);
	}
	int result = hl_clear_step_aside(run);
	if (run->moved_to)
		tell(clearing, root_record(run), "was still going when a newer one began");
	return result;
}
