#include "report/analyse/ranks.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_LISTED = 12 };

void hl_ranks_choose(const struct hl_process_list *all, struct hl_process_list *chosen)
{
	struct rank {
		uint64_t run;
		int64_t number;
	};
	struct hl_set seen = HL_SET(struct rank, struct rank);

	for (size_t i = 0; i < all->count; i++) {
		struct rank rank = { all->items[i]->run, all->items[i]->record.rank };
		size_t known = seen.count;
		if (rank.number >= 0 && hl_set_add(&seen, &rank) > known)
			HL_PUSH(*chosen, all->items[i]);
	}
	hl_set_clear(&seen);
}

/* Rising numbers, written as "1, 4-7". */
struct number_list {
	struct {
		int64_t first, last;
	} spans[MAX_LISTED];
	size_t span_count;
	int64_t count, last;
	bool cut;
};

static void add_numbers(struct number_list *list, int64_t first, int64_t last)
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

static void warn_of(struct hl_notes *warnings, const struct number_list *list, const char *fault)
{
	char buffer[MAX_LISTED * 24 + 64];
	struct hl_text text = HL_TEXT(buffer);

	for (size_t i = 0; i < list->span_count; i++) {
		hl_text_format(&text, "%s%ld", i ? ", " : "", list->spans[i].first);
		if (list->spans[i].last > list->spans[i].first)
			hl_text_format(&text, "-%ld", list->spans[i].last);
	}
	if (list->cut)
		hl_text_format(&text, ", ... (%s in all)", hl_count(list->count).text);
	if (list->count)
		hl_notes_add(warnings, "%s: rank%s %s", fault, hl_plural(list->count), buffer);
}

static int by_rank(const void *left, const void *right)
{
	const struct hl_process *a = *(struct hl_process *const *)left,
				*b = *(struct hl_process *const *)right;

	return a->record.rank != b->record.rank ? HL_COMPARE(a->record.rank, b->record.rank)
	                                        : HL_COMPARE(a, b);
}

static void warn_of_missing(const struct hl_process_list *ranked, struct hl_notes *warnings)
{
	struct number_list missing = { 0 };
	int64_t next = 0, expected = 0;

	for (size_t i = 0; i < ranked->count; i++) {
		add_numbers(&missing, next, (int64_t)ranked->items[i]->record.rank - 1);
		next = (int64_t)ranked->items[i]->record.rank + 1;
		expected = MAX(expected, ranked->items[i]->profile.rank_count);
	}
	add_numbers(&missing, next, expected - 1);
	warn_of(warnings, &missing, "missing, with no record");
}

static void warn_of_unfinished(const struct hl_process_list *ranked, const struct hl_job_summary *job,
                               struct hl_notes *warnings)
{
	struct number_list lists[HL_FATE_UNKNOWN + 1] = { 0 };
	struct hl_process_list telling = { 0 };

	/* A rank may end helpers of its own. Its first and its heaviest process tell how it fared. */
	for (size_t i = 0; i < job->members.count; i++)
		HL_PUSH(telling, job->members.items[i]);
	for (size_t i = 0; i < ranked->count; i++)
		if (ranked->items[i]->first)
			HL_PUSH(telling, ranked->items[i]);
	HL_SORT(telling, by_rank);
	for (size_t i = 0; i < telling.count; i++)
		add_numbers(&lists[telling.items[i]->fate], telling.items[i]->record.rank,
		            telling.items[i]->record.rank);
	free(telling.items);
	warn_of(warnings, &lists[HL_FATE_KILLED], "killed or crashed, so the peak may have been higher");
	warn_of(warnings, &lists[HL_FATE_UNKNOWN],
	        "did not exit, so killed or still running on another host");
	warn_of(warnings, &lists[HL_FATE_RUNNING], "still running");
}

static void warn_of_doubles(const struct hl_process_list *ranked, struct hl_notes *warnings)
{
	struct number_list doubled = { 0 };
	const struct hl_process *previous = NULL;
	char *fault = NULL;

	for (size_t i = 0; i < ranked->count; i++) {
		const struct hl_process *process = ranked->items[i];
		if (!process->first)
			continue;
		if (previous && previous->record.rank == process->record.rank) {
			add_numbers(&doubled, process->record.rank, process->record.rank);
			if (!fault)
				fault = hl_format("two files with one rank, such as %s and %s",
				                  hl_process_path(previous), hl_process_path(process));
		}
		previous = process;
	}
	if (fault)
		warn_of(warnings, &doubled, fault);
	free(fault);
}

static int by_job(const void *left, const void *right)
{
	return strverscmp((*(struct hl_process *const *)left)->record.job,
	                  (*(struct hl_process *const *)right)->record.job);
}

static void warn_of_jobs(const struct hl_process_list *all, struct hl_notes *warnings)
{
	struct hl_process_list sorted = { 0 };
	char buffer[MAX_LISTED * (HL_RECORD_FIELD_SIZE + 2) + 8];
	struct hl_text text = HL_TEXT(buffer);
	int64_t jobs = 0;

	/* A process that cleared its environment has no job, and is not of another one for that. */
	for (size_t i = 0; i < all->count; i++)
		if (*all->items[i]->record.job || all->items[i]->first)
			HL_PUSH(sorted, all->items[i]);
	HL_SORT(sorted, by_job);
	for (size_t i = 0; i < sorted.count; i++) {
		const char *job = sorted.items[i]->record.job;
		if ((i == 0 || by_job(&sorted.items[i - 1], &sorted.items[i])) && ++jobs <= MAX_LISTED)
			hl_text_format(&text, "%s%s", i ? ", " : "", *job ? job : "(none)");
	}
	if (jobs > 1)
		hl_notes_add(warnings, "records of %s jobs are mixed: %s%s", hl_count(jobs).text, buffer,
		             jobs > MAX_LISTED ? ", ..." : "");
	free(sorted.items);
}

void hl_ranks_warn(const struct hl_process_list *all, const struct hl_job_summary *job, bool whole,
                   struct hl_notes *warnings)
{
	struct hl_process_list ranked = { 0 };

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i]->record.rank >= 0)
			HL_PUSH(ranked, all->items[i]);
	HL_SORT(ranked, by_rank);
	/* Rank 0 stands for the job. Another rank alone was picked by hand. */
	if (whole && ranked.count && (job->by_rank || ranked.items[0]->record.rank == 0))
		warn_of_missing(&ranked, warnings);
	if (job->by_rank)
		warn_of_unfinished(&ranked, job, warnings);
	warn_of_doubles(&ranked, warnings);
	warn_of_jobs(all, warnings);
	free(ranked.items);
}
