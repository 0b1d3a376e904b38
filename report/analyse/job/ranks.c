#include "report/analyse/job/ranks.h"

#include "common/options/lists.h"
#include "common/options/options.h"
#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_LISTED = 12 };

/* Adds the processes that have a rank to `ranked`, and the others to `starters`. Under `srun heapline
 * torchrun`, each torchrun has a rank from Slurm, but only starts the ranks of a larger launch. So a run's
 * first processes count as starters if some of their descendants have a higher rank count. */
static void separate(const struct hl_process_list *all, struct hl_process_list *ranked,
                     struct hl_process_list *starters)
{
	struct rank_counts {
		uint64_t run;
		int64_t of_first, largest;
	};
	struct hl_set runs = HL_SET(uint64_t, struct rank_counts);

	for (size_t i = 0; i < all->count; i++) {
		const struct hl_process *process = all->items[i];
		struct rank_counts *counts = hl_set_entry(&runs, &process->run);
		counts->largest = MAX(counts->largest, process->profile.rank_count);
		if (process->first)
			counts->of_first = MAX(counts->of_first, process->profile.rank_count);
	}
	for (size_t i = 0; i < all->count; i++) {
		struct hl_process *process = all->items[i];
		const struct rank_counts *counts = hl_set_entry(&runs, &process->run);
		bool is_outer = counts->of_first && counts->of_first < counts->largest &&
		                process->profile.rank_count == counts->of_first;
		if (process->record.rank >= 0 && !is_outer)
			HL_PUSH(*ranked, process);
		else
			HL_PUSH(*starters, process);
	}
	hl_set_clear(&runs);
}

/* Adds one process for each rank of each run: the one that comes first in `ranked`. */
static void choose_members(const struct hl_process_list *ranked, struct hl_process_list *members)
{
	struct hl_set seen = HL_SET(uint64_t[2], uint64_t[2]);

	for (size_t i = 0; i < ranked->count; i++) {
		uint64_t run_and_rank[] = { ranked->items[i]->run, (uint64_t)ranked->items[i]->record.rank };
		if (hl_set_add_new(&seen, run_and_rank))
			HL_PUSH(*members, ranked->items[i]);
	}
	hl_set_clear(&seen);
}

/* A set of ranks that are added in rising order, to be written as "1, 4-7". */
struct rank_list {
	struct {
		int64_t first, last;
	} spans[MAX_LISTED];
	size_t span_count;
	int64_t count, last;
	bool cut; /* there are more than MAX_LISTED spans */
};

static void add_ranks(struct rank_list *list, int64_t first, int64_t last)
{
	if (first > last || (list->count && last <= list->last))
		return;
	if (list->count && !list->cut && first == list->last + 1) {
		list->spans[list->span_count - 1].last = last;
	} else if (list->span_count < MAX_LISTED) {
		list->spans[list->span_count].first = first;
		list->spans[list->span_count++].last = last;
	} else {
		list->cut = true;
	}
	list->count += last - first + 1;
	list->last = last;
}

/* Appends the ranks to the text of the last warning. */
static void append_ranks(struct hl_diagnostics *warnings, const struct rank_list *list)
{
	char **text = &warnings->items[warnings->count - 1].text;

	hl_append(text, ": rank%s ", hl_plural(list->count));
	for (size_t i = 0; i < list->span_count; i++) {
		hl_append(text, "%s%ld", i ? ", " : "", list->spans[i].first);
		if (list->spans[i].last > list->spans[i].first)
			hl_append(text, "-%ld", list->spans[i].last);
	}
	if (list->cut)
		hl_append(text, ", ... (%s in all)", hl_count(list->count).text);
}

/* Does nothing for an empty list. The text of `code` takes no arguments. */
static void warn_of(struct hl_diagnostics *warnings, const struct rank_list *list,
                    enum hl_diagnostic_code code)
{
	if (!list->count)
		return;
	HL_PUSH(*warnings, { code, hl_copy(hl_diagnostic_rows[code].text) });
	append_ranks(warnings, list);
}

static int by_rank(const void *left, const void *right)
{
	const struct hl_process *a = *(struct hl_process *const *)left,
				*b = *(struct hl_process *const *)right;

	return a->record.rank != b->record.rank ? HL_COMPARE(a->record.rank, b->record.rank)
	                                        : HL_COMPARE(a, b);
}

/* Adds those of the ranks `from` to `to` that filter:ranks includes. `filter` may be NULL. */
static void add_unless_filtered(struct rank_list *list, const char *filter, int64_t from, int64_t to)
{
	int64_t first = 0, last = 0;

	if (!filter || strnlen(filter, HL_MAX_TEXT_VALUE + 1) > HL_MAX_TEXT_VALUE) {
		add_ranks(list, from, to);
		return;
	}
	for (; from <= to && hl_ranks_next(filter, from, &first, &last); from = last + 1)
		add_ranks(list, first, MIN(last, to));
}

static void warn_of_missing(const struct hl_process_list *ranked, struct hl_diagnostics *warnings)
{
	struct rank_list missing = { 0 };
	const char *filter = ranked->items[0]->profile.rank_filter;
	int64_t next = 0, expected = 0;

	for (size_t i = 0; i < ranked->count; i++) {
		add_unless_filtered(&missing, filter, next, (int64_t)ranked->items[i]->record.rank - 1);
		next = (int64_t)ranked->items[i]->record.rank + 1;
		expected = MAX(expected, ranked->items[i]->profile.rank_count);
	}
	add_unless_filtered(&missing, filter, next, expected - 1);
	warn_of(warnings, &missing, HL_DIAG_RANKS_MISSING);
}

static void warn_of_unfinished(const struct hl_process_list *ranked, const struct hl_process_list *members,
                               struct hl_diagnostics *warnings)
{
	struct rank_list lists[HL_END_COUNT] = { 0 }, unseen = { 0 };
	struct hl_process_list deciding = { 0 };

	/* A rank may kill its own helpers, so only the ends of its first and its heaviest process count. */
	for (size_t i = 0; i < members->count; i++)
		HL_PUSH(deciding, members->items[i]);
	for (size_t i = 0; i < ranked->count; i++)
		if (ranked->items[i]->first)
			HL_PUSH(deciding, ranked->items[i]);
	HL_SORT(deciding, by_rank);
	for (size_t i = 0; i < deciding.count; i++) {
		const struct hl_process *process = deciding.items[i];
		add_ranks(process->never_seen ? &unseen : &lists[hl_end_of(process)], process->record.rank,
		          process->record.rank);
	}
	free(deciding.items);
	warn_of(warnings, &unseen, HL_DIAG_RANKS_NEVER_SEEN);
	warn_of(warnings, &lists[HL_END_CRASHED], HL_DIAG_RANKS_CRASHED);
	warn_of(warnings, &lists[HL_END_BY_PIPE], HL_DIAG_RANKS_SIGPIPE);
	warn_of(warnings, &lists[HL_END_GONE], HL_DIAG_RANKS_GONE);
	warn_of(warnings, &lists[HL_END_KILLED], HL_DIAG_RANKS_KILLED);
	warn_of(warnings, &lists[HL_END_UNKNOWN], HL_DIAG_RANKS_UNFINISHED);
	warn_of(warnings, &lists[HL_END_RUNNING], HL_DIAG_RANKS_RUNNING);
}

static void warn_of_duplicates(const struct hl_process_list *ranked, struct hl_diagnostics *warnings)
{
	struct rank_list in_two_runs = { 0 }, shared = { 0 };
	const struct hl_process *previous = NULL;

	for (size_t i = 0; i < ranked->count; i++) {
		const struct hl_process *process = ranked->items[i];
		if (!process->first)
			continue;
		bool is_same_rank = previous && previous->record.rank == process->record.rank;
		if (is_same_rank && previous->run == process->run) {
			add_ranks(&shared, process->record.rank, process->record.rank);
		} else if (is_same_rank) {
			if (!in_two_runs.count)
				HL_DIAGNOSE(warnings, HL_DIAG_RANKS_IN_TWO_RUNS, hl_process_path(previous),
				            hl_process_path(process));
			add_ranks(&in_two_runs, process->record.rank, process->record.rank);
		}
		previous = process;
	}
	if (in_two_runs.count)
		append_ranks(warnings, &in_two_runs);
	warn_of(warnings, &shared, HL_DIAG_RANKS_SHARED);
}

/* The number of ranks in its launch, or 0 if unknown. A count of 1 is taken as unknown: it comes from a Slurm
 * step of one task, in which a shell or mpirun starts the real launch. */
static int launch_size(const struct hl_process *process)
{
	return process->profile.rank_count > 1 ? process->profile.rank_count : 0;
}

static bool of_other_launch(const struct hl_process *process, const struct hl_process *newest)
{
	int size = launch_size(newest);

	if (process->profile.path && process->profile.run_id != newest->profile.run_id)
		return true;
	return size &&
	       (process->record.rank >= size || (launch_size(process) && launch_size(process) != size));
}

static void warn_of_launches(const struct hl_process_list *ranked, struct hl_diagnostics *warnings)
{
	const struct hl_process *newest = NULL;
	struct rank_list others = { 0 };

	for (size_t i = 0; i < ranked->count; i++) {
		const struct hl_process *process = ranked->items[i];
		if (process->profile.path &&
		    (!newest || process->profile.start_unix_ns > newest->profile.start_unix_ns))
			newest = process;
	}
	for (size_t i = 0; newest && i < ranked->count; i++)
		if (of_other_launch(ranked->items[i], newest))
			add_ranks(&others, ranked->items[i]->record.rank, ranked->items[i]->record.rank);
	warn_of(warnings, &others, HL_DIAG_RANKS_OF_OLDER_LAUNCH);
}

/* Several launches below one first process share its run. They show as ranks with one number whose processes
 * were each started by a process without a rank. */
static void warn_of_restarts(const struct hl_process_list *unranked, const struct hl_process_list *ranked,
                             struct hl_diagnostics *warnings)
{
	struct hl_set starters = HL_SET(uint64_t[2], uint64_t[2]); /* a run, and a host with a pid */
	const struct hl_process *previous = NULL;
	struct rank_list restarted = { 0 };

	for (size_t i = 0; ranked->count && i < unranked->count; i++) {
		const struct hl_process *process = unranked->items[i];
		uint64_t starter[] = { process->run, hl_process_pid_key(process, process->record.pid) };
		if (process->exit_state != HL_EXIT_REPLACED)
			hl_set_add(&starters, starter);
	}
	for (size_t i = 0; starters.count && i < ranked->count; i++) {
		const struct hl_process *process = ranked->items[i];
		uint64_t parent[] = { process->run,
			              hl_process_pid_key(process, process->profile.parent_pid) };
		if (!process->profile.path || !hl_set_find(&starters, parent))
			continue;
		if (previous && previous->record.rank == process->record.rank &&
		    previous->run == process->run && previous->record.pid != process->record.pid)
			add_ranks(&restarted, process->record.rank, process->record.rank);
		previous = process;
	}
	hl_set_clear(&starters);
	warn_of(warnings, &restarted, HL_DIAG_RANKS_RESTARTED);
}

static int by_job(const void *left, const void *right)
{
	return strverscmp((*(struct hl_process *const *)left)->record.job,
	                  (*(struct hl_process *const *)right)->record.job);
}

/* Returns whether the processes are of several jobs. */
static bool warn_of_jobs(const struct hl_process_list *all, struct hl_diagnostics *warnings)
{
	struct hl_process_list sorted = { 0 };
	char *names = hl_copy("");
	int64_t jobs = 0;

	/* A descendant that cleared its environment has no job id, but is of no other job. */
	for (size_t i = 0; i < all->count; i++)
		if (*all->items[i]->record.job || all->items[i]->first)
			HL_PUSH(sorted, all->items[i]);
	HL_SORT(sorted, by_job);
	for (size_t i = 0; i < sorted.count; i++) {
		const char *job = sorted.items[i]->record.job;
		if ((i == 0 || by_job(&sorted.items[i - 1], &sorted.items[i])) && ++jobs <= MAX_LISTED)
			hl_append(&names, "%s%s", i ? ", " : "", *job ? job : "(none)");
	}
	if (jobs > 1)
		HL_DIAGNOSE(warnings, HL_DIAG_JOBS_MIXED, hl_count(jobs).text, names,
		            jobs > MAX_LISTED ? ", ..." : "");
	free(names);
	free(sorted.items);
	return jobs > 1;
}

void hl_ranks_find(const struct hl_process_list *all, struct hl_process_list *members, bool whole,
                   struct hl_diagnostics *warnings)
{
	struct hl_process_list ranked = { 0 }, starters = { 0 };

	separate(all, &ranked, &starters);
	choose_members(&ranked, members);
	HL_SORT(ranked, by_rank);
	/* Rank 0's file leads to the whole job. Any other rank that is alone was picked by the user. */
	if (whole && ranked.count && (members->count > 1 || ranked.items[0]->record.rank == 0))
		warn_of_missing(&ranked, warnings);
	if (members->count > 1)
		warn_of_unfinished(&ranked, members, warnings);
	warn_of_duplicates(&ranked, warnings);
	if (!warn_of_jobs(all, warnings))
		warn_of_launches(&ranked, warnings);
	warn_of_restarts(&starters, &ranked, warnings);
	free(starters.items);
	free(ranked.items);
}
