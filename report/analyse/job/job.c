#include "report/analyse/job/job.h"

#include "report/analyse/job/ranks.h"
#include "report/model/footprint.h"
#include "report/util/figures.h"
#include "report/util/patterns.h"

#include <string.h>
#include <sys/param.h>

/* A forked child starts with its parent's heap. If it adds no more than a sixteenth, its peak only repeats
 * the parent's, so it is ranked last and left out of the statistics. It may also have inherited as many
 * estimated pages as any process that was not forked has. */
static bool only_inherited(const struct hl_job_summary *job, const struct hl_process *process)
{
	int64_t inherited =
		hl_sum(process->profile.inherited_bytes, MIN(hl_process_pages(process), job->unforked_pages));

	return process->profile.inherited_bytes && hl_process_weight(process) - inherited <= inherited / 16;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct hl_process *a = *(struct hl_process *const *)left,
				*b = *(struct hl_process *const *)right;

	if (hl_process_weight(a) != hl_process_weight(b))
		return HL_COMPARE(hl_process_weight(b), hl_process_weight(a));
	if (a->allocated_bytes != b->allocated_bytes)
		return HL_COMPARE(b->allocated_bytes, a->allocated_bytes);
	return a->record.rank != b->record.rank ? HL_COMPARE(a->record.rank, b->record.rank)
	                                        : HL_COMPARE(a, b);
}

static struct hl_process_list list_heaviest_first(const struct hl_job_summary *job, const struct hl_run *run)
{
	struct hl_process_list all = { 0 }, heirs = { 0 };

	for (size_t i = 0; i < run->processes.count; i++) {
		if (only_inherited(job, &run->processes.items[i]))
			HL_PUSH(heirs, &run->processes.items[i]);
		else
			HL_PUSH(all, &run->processes.items[i]);
	}
	HL_SORT(all, heaviest_first);
	HL_SORT(heirs, heaviest_first);
	for (size_t i = 0; i < heirs.count; i++)
		HL_PUSH(all, heirs.items[i]);
	free(heirs.items);
	return all;
}

static int by_host_and_pid(const void *left, const void *right)
{
	const struct hl_process *a = *(struct hl_process *const *)left,
				*b = *(struct hl_process *const *)right;
	int order = strcmp(a->record.host, b->record.host);

	return order ? order : HL_COMPARE(a->record.pid, b->record.pid);
}

static int highest_sum_first(const void *left, const void *right)
{
	const struct hl_host *a = left, *b = right;

	return a->vmhwm_bytes != b->vmhwm_bytes ? HL_COMPARE(b->vmhwm_bytes, a->vmhwm_bytes)
	                                        : strverscmp(a->name, b->name);
}

/* Adds to the host the leading `processes` that share one pid, and returns their number. The images of one
 * process never exist together, so only the highest VmHWM among them counts. */
static size_t add_pid(struct hl_host *host, struct hl_process *const *processes, size_t count)
{
	int64_t sum = 0, replaced = 0, final_images = 0;
	size_t same = 0;

	for (; same < count && by_host_and_pid(processes, &processes[same]) == 0; same++) {
		int64_t vmhwm = processes[same]->record.vmhwm_bytes;
		if (processes[same]->exit_state == HL_EXIT_REPLACED) {
			replaced = MAX(replaced, vmhwm);
		} else {
			sum = hl_sum(sum, MAX(vmhwm, 0));
			host->unknown_vmhwm += vmhwm < 0;
			host->old_vmhwm += vmhwm >= 0 && processes[same]->rss_is_old;
			final_images++;
		}
	}
	host->processes += MAX(final_images, 1);
	host->vmhwm_bytes = hl_sum(host->vmhwm_bytes, MAX(sum, replaced));
	return same;
}

static size_t count_own(const struct hl_job_summary *job)
{
	const struct hl_process_list *heaviest = &job->members;
	size_t count = 0;

	while (count < heaviest->count && !only_inherited(job, heaviest->items[count]))
		count++;
	return count ? count : heaviest->count;
}

/* Reorders `processes`. */
static void add_hosts(struct hl_job_summary *job, struct hl_process **processes, size_t count)
{
	hl_sort(processes, count, sizeof(struct hl_process *), by_host_and_pid);
	for (size_t i = 0; i < count;) {
		struct hl_host host = { .name = processes[i]->record.host };
		while (i < count && strcmp(processes[i]->record.host, host.name) == 0)
			i += add_pid(&host, processes + i, count - i);
		HL_PUSH(job->hosts, host);
	}
	HL_SORT(job->hosts, highest_sum_first);
}

static void add_statistics(struct hl_job_summary *job)
{
	struct hl_process **members = job->members.items;
	size_t count = job->counted = count_own(job);
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (double)hl_process_weight(members[i]);
	for (size_t i = 0; i < job->members.count; i++)
		job->longest_ns = MAX(job->longest_ns, members[i]->record.elapsed_ns);
	job->minimum_bytes = hl_process_weight(members[count - 1]);
	job->median_bytes = (int64_t)(((uint64_t)hl_process_weight(members[count / 2]) +
	                               (uint64_t)hl_process_weight(members[(count - 1) / 2])) /
	                              2);
	job->imbalance = sum > 0 ? (double)hl_process_weight(members[0]) * (double)count / sum : 0;

	/* The median rank (of two, the lighter), or else the rank nearest to it that has a profile. */
	size_t middle = count / 2;
	for (size_t distance = 0; job->by_rank && !job->median && distance <= middle; distance++) {
		if (middle + distance < count && middle + distance &&
		    members[middle + distance]->profile.path)
			job->median = members[middle + distance];
		else if (distance < middle && members[middle - distance]->profile.path)
			job->median = members[middle - distance];
	}
}

static bool is_shell(const struct hl_process *process)
{
	static const char *const shells[] = { "sh",   "bash", "dash", "ash",  "zsh",     "ksh", "ksh93",
		                              "mksh", "csh",  "tcsh", "fish", "busybox", NULL };

	return process->program && hl_matches_any(shells, process->program);
}

static struct hl_process *find_program(const struct hl_job_summary *job,
                                       const struct hl_process_list *heaviest)
{
	for (size_t i = 0; i < heaviest->count; i++) {
		struct hl_process *process = heaviest->items[i];
		if ((!is_shell(process) || process->importer) && (!job->by_rank || process->record.rank >= 0))
			return i ? process : NULL;
	}
	return NULL;
}

static void warn_of_missing_descendants(const struct hl_run *run, struct hl_diagnostics *warnings)
{
	struct run_size {
		uint64_t run;
		size_t processes;
	};
	struct hl_set sizes = HL_SET(uint64_t, struct run_size);

	for (size_t i = 0; i < run->processes.count; i++)
		((struct run_size *)hl_set_entry(&sizes, &run->processes.items[i].run))->processes++;
	for (size_t i = 0; i < run->processes.count; i++) {
		const struct hl_process *first = &run->processes.items[i];
		size_t others = ((struct run_size *)hl_set_entry(&sizes, &first->run))->processes - 1;
		if (others < first->profile.descendants)
			HL_DIAGNOSE(warnings, HL_DIAG_DESCENDANTS_MISSING, hl_process_path(first),
			            first->profile.descendants, first->profile.descendants == 1 ? "" : "es",
			            others);
	}
	hl_set_clear(&sizes);
}

void hl_job_summarise(struct hl_job_summary *job, const struct hl_run *run, bool whole)
{
	*job = (struct hl_job_summary){ 0 };
	for (size_t i = 0; i < run->processes.count; i++) {
		const struct hl_process *process = &run->processes.items[i];
		job->has_pages |= hl_process_pages(process) > 0;
		if (!(process->profile.flags & HL_FLAG_FORKED))
			job->unforked_pages = MAX(job->unforked_pages, process->profile.pages_peak_bytes);
	}
	struct hl_process_list all = list_heaviest_first(job, run);
	if (!all.count)
		return;
	job->highest = all.items[0];
	hl_diagnostics_copy(&job->warnings, &run->diagnostics, HL_SEVERITY_WARNING, "");
	hl_ranks_find(&all, &job->members, whole, &job->warnings);
	job->by_rank = job->members.count > 1;
	if (!job->by_rank) {
		job->members.count = 0;
		for (size_t i = 0; i < all.count; i++)
			HL_PUSH(job->members, all.items[i]);
	}
	job->program = find_program(job, &all);
	add_statistics(job);
	if (whole)
		warn_of_missing_descendants(run, &job->warnings);
	add_hosts(job, all.items, all.count);
	free(all.items);
}

void hl_job_summary_free(struct hl_job_summary *job)
{
	free(job->members.items);
	free(job->hosts.items);
	hl_diagnostics_free(&job->warnings);
}
