#include "report/model/unseen.h"

#include "report/util/figures.h"

#include <sys/param.h>

enum { USUAL_CODE_BYTES = 8 << 20 };

static int64_t less(int64_t bytes, int64_t part)
{
	return MAX(hl_sum(bytes, -part), 0);
}

/* `unchecked` is the part of the RSS that the library never compared with the heap. Returns what is left of
 * it after the heap with its overhead and, if the library made no check at all, the program's code. */
static int64_t unexplained(const struct hl_process *process, int64_t unchecked)
{
	int64_t heap = hl_process_awaits_interim_record(process) ? HL_FIRST_INTERIM_RECORD_BYTES
	                                                         : (int64_t)process->record.peak_bytes;
	uint64_t blocks = hl_process_awaits_interim_record(process) || process->profile.inherited_bytes
	                          ? UINT64_MAX
	                          : process->record.allocs;

	return less(less(unchecked,
	                 (int64_t)MIN(hl_heap_with_overhead((uint64_t)heap, blocks), (uint64_t)INT64_MAX)),
	            process->profile.rss_check.hwm_kib ? HL_UNSEEN_NOISE : USUAL_CODE_BYTES);
}

/* RSS is sampled only within hooks, and a process can fill its mappings without calling one. */
static void allow_for_late_pages(struct hl_unseen *unseen, const struct hl_process *process, int64_t hwm)
{
	int64_t limit = process->exit.max_rss_bytes;

	unseen->late_rss_bytes = less(limit, hwm);
	unseen->late_bytes = MIN(less(process->mapped_bytes, unseen->most_bytes),
	                         limit ? unseen->late_rss_bytes : INT64_MAX);
}

struct hl_unseen hl_unseen_of(const struct hl_process *process)
{
	const struct hl_rss_check *check = &process->profile.rss_check;
	int64_t checked = (int64_t)check->hwm_kib * 1024, hwm = MAX(process->record.vmhwm_bytes, checked);
	int64_t most = (int64_t)check->most_unseen_kib * 1024, last = (int64_t)check->last_unseen_kib * 1024;
	int64_t own = less(checked, (int64_t)check->peak_rss_kib * 1024);
	int64_t child = process->unseen_children.peak_rss_bytes;

	if (process->record.vmhwm_bytes < 0)
		return (struct hl_unseen){ 0 };
	int64_t highest = hl_sum(last, unexplained(process, hwm - checked));
	/* The library checks once more at exit, so `last` is only estimated if it never checked or there was
	 * no exit. */
	if (process->record.complete && !checked)
		last = unexplained(process,
		                   process->record.vmrss_bytes < 0 ? hwm : process->record.vmrss_bytes);
	else if (!process->record.complete)
		last = highest;
	bool is_rough = !checked || process->profile.flags & HL_FLAG_UNSEEN_ESTIMATED;
	struct hl_unseen unseen = { .is_known = true,
		                    .is_rough = is_rough,
		                    .is_estimate = highest > most || !process->profile.path || is_rough,
		                    .most_bytes = MAX(most, highest),
		                    .last_bytes = process->exit_state == HL_EXIT_REPLACED ? 0 : last,
		                    .peak_rss_bytes = hwm - own,
		                    .child_rss_bytes = child,
		                    .child_bytes = less(child, USUAL_CODE_BYTES) };
	if (process->rss_is_old && hl_end_is_orderly(process))
		allow_for_late_pages(&unseen, process, hwm);
	return unseen;
}

static int64_t times(int64_t bytes, uint32_t count)
{
	return __builtin_mul_overflow(bytes, count, &bytes) ? INT64_MAX : bytes;
}

struct hl_unseen hl_unseen_of_run(const struct hl_run *run)
{
	struct hl_unseen sum = { .is_known = true };

	for (size_t i = 0; i < run->processes.count; i++) {
		struct hl_unseen part = hl_unseen_of(&run->processes.items[i]);
		uint32_t children = run->processes.items[i].unseen_children.count;
		if (!part.is_known)
			return part;
		sum.is_rough |= part.is_rough;
		if (part.most_bytes >= HL_UNSEEN_NOISE) {
			sum.is_estimate |= part.is_estimate;
			sum.most_bytes = hl_sum(sum.most_bytes, part.most_bytes);
		}
		if (part.last_bytes >= HL_UNSEEN_NOISE)
			sum.last_bytes = hl_sum(sum.last_bytes, part.last_bytes);
		sum.peak_rss_bytes = hl_sum(sum.peak_rss_bytes, part.peak_rss_bytes);
		sum.child_rss_bytes = hl_sum(sum.child_rss_bytes, times(part.child_rss_bytes, children));
		sum.child_bytes = hl_sum(sum.child_bytes, times(part.child_bytes, children));
		sum.late_rss_bytes = hl_sum(sum.late_rss_bytes, part.late_rss_bytes);
		sum.late_bytes = hl_sum(sum.late_bytes, part.late_bytes);
	}
	return sum;
}

bool hl_unseen_is_much(int64_t bytes, int64_t heap_bytes, const struct hl_importer *importer)
{
	enum { MUCH_BYTES = 8 << 20, HEAP_PER_MUCH = 4 };

	return !importer && bytes >= MUCH_BYTES && bytes >= heap_bytes / HEAP_PER_MUCH;
}

char *hl_unseen_describe_child(const struct hl_process *parent)
{
	const struct hl_unseen_children *children = &parent->unseen_children;

	return hl_format("started %s, which left no record and had a peak RSS of %s%s",
	                 children->name ? children->name : "a child", children->is_estimate ? "about " : "",
	                 hl_size(children->peak_rss_bytes).text);
}
