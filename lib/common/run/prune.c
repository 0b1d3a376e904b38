#include "common/run/prune.h"

#include "common/run/saved_run.h"
#include "common/sys/folder.h"

#include <string.h>

enum { LAST_KILLED_RUNS = 8 };

static HL_LARGE_BSS char path[PATH_MAX];

/* The killed runs in run.earlier that stay, oldest first, with room for one more. */
struct killed_runs {
	const struct hl_run_env *run;
	const struct hl_job *job;
	int rank;
	struct killed_run {
		uint64_t began_ns;
		uint32_t slot;
	} items[1 + LAST_KILLED_RUNS + 1];
	int count, removed;
	uint32_t last_removed; /* its slot */
};

static bool is_killed_here(const struct killed_runs *runs, struct killed_run *killed)
{
	const char *name = hl_path_in_slot(path, runs->run->name, killed->slot, ".csv");
	struct hl_saved_process first;
	struct hl_saved_run earlier = { .procs = { .name = name } };

	if (hl_saved_process_read(&first, name))
		earlier = hl_saved_run_of(name, &first, runs->run);
	else
		earlier.knows_tag = hl_procs_tags(name, &earlier.procs.tag, 1);
	earlier.procs.any_tag = true;
	struct hl_survey survey = hl_procs_survey(&earlier.procs);
	const struct hl_saved_process *process = earlier.first ? earlier.first : &survey.last;
	killed->began_ns = process->began_ns;
	return hl_saved_run_liveness(&earlier, &survey) == HL_LIVENESS_KILLED &&
	       process->owner.rank == runs->rank &&
	       !hl_saved_run_is_of_another_job(&earlier, &process->owner, runs->run, runs->job);
}

static void prune_entry(struct killed_runs *runs, const char *entry)
{
	const char *suffix = entry;
	uint64_t slot;

	if (!hl_scan_number(&suffix, 16, &slot) || suffix - entry != 8 || *suffix != '.')
		return;
	for (int i = 0; i < runs->count; i++)
		if (runs->items[i].slot == slot)
			return;
	struct killed_run killed = { .slot = (uint32_t)slot };
	if (!is_killed_here(runs, &killed))
		return;
	int at = runs->count++;
	for (; at > 0 && runs->items[at - 1].began_ns > killed.began_ns; at--)
		runs->items[at] = runs->items[at - 1];
	runs->items[at] = killed;
	if (runs->count <= 1 + LAST_KILLED_RUNS)
		return;
	runs->last_removed = runs->items[1].slot;
	const char *name = hl_path_in_slot(path, runs->run->name, runs->last_removed, ".csv");
	hl_process_files_remove(name);
	hl_procs_move(&(struct hl_procs){ .name = name, .any_tag = true }, NULL);
	memmove(runs->items + 1, runs->items + 2, LAST_KILLED_RUNS * sizeof *runs->items);
	runs->count--;
	runs->removed++;
}

void hl_prune_killed_runs(const struct hl_run_env *run, const struct hl_job *job, int rank, char *message,
                          size_t size)
{
	struct killed_runs runs = { .run = run, .job = job, .rank = rank };
	struct hl_strbuf text = hl_strbuf_in(message, size);
	struct hl_listing listing = hl_listing_open(hl_path_beside(path, run->name, HL_EARLIER_SUFFIX));

	for (const char *entry; (entry = hl_listing_next(&listing));)
		prune_entry(&runs, entry);
	hl_listing_close(&listing);
	if (!runs.removed)
		return;
	hl_strbuf_format(&text, "; removed %08x.csv", runs.last_removed);
	if (runs.removed > 1)
		hl_strbuf_format(&text, " and %d more", runs.removed - 1);
	hl_strbuf_format(&text, " there, to keep the first killed run and the last %d", LAST_KILLED_RUNS);
}
