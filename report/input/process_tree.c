#include "report/input/process_tree.h"

#include <sys/param.h>

static int by_key_and_start(const void *left, const void *right)
{
	const struct hl_pid_entry *a = left, *b = right;

	return a->key != b->key ? HL_COMPARE(a->key, b->key) : HL_COMPARE(a->start_unix_ns, b->start_unix_ns);
}

struct hl_process_tree hl_process_tree_of(const struct hl_run *run)
{
	struct hl_process_tree tree = { 0 };

	for (size_t i = 0; i < run->processes.count; i++) {
		struct hl_process *process = &run->processes.items[i];
		uint64_t start_unix_ns = process->profile.start_unix_ns;
		if (process->exit_state == HL_EXIT_REPLACED || process->importer)
			continue;
		HL_PUSH(tree.by_pid,
		        { hl_process_pid_key(process, process->record.pid), start_unix_ns, process });
		HL_PUSH(tree.by_parent,
		        { hl_process_pid_key(process, process->profile.parent_pid), start_unix_ns, process });
	}
	HL_SORT(tree.by_pid, by_key_and_start);
	HL_SORT(tree.by_parent, by_key_and_start);
	return tree;
}

void hl_process_tree_free(struct hl_process_tree *tree)
{
	free(tree->by_pid.items);
	free(tree->by_parent.items);
}

size_t hl_pid_index_seek(const struct hl_pid_index *index, uint64_t key, uint64_t start_unix_ns)
{
	struct hl_pid_entry least = { key, start_unix_ns, NULL };
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (by_key_and_start(&index->items[middle], &least) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct hl_process *hl_process_tree_child(const struct hl_process_tree *tree, const struct hl_process *parent,
                                         const struct hl_child_entry *child)
{
	/* The clock may be set back a little, and pids do not come round that fast. */
	const uint64_t slack_ns = 1000000000;
	uint64_t key = hl_process_pid_key(parent, child->pid);
	uint64_t first_ns = child->start_unix_ns - MIN(child->start_unix_ns, slack_ns);
	struct hl_process *found = NULL;

	for (size_t at = hl_pid_index_seek(&tree->by_pid, key, 0); at < tree->by_pid.count; at++) {
		const struct hl_pid_entry *candidate = &tree->by_pid.items[at];
		if (candidate->key != key || (found && candidate->start_unix_ns > hl_child_end_ns(child)))
			break;
		/* Without a start time, only its run tells it from an earlier process with that pid. */
		if (candidate->start_unix_ns
		            ? candidate->start_unix_ns >= first_ns &&
		                      candidate->start_unix_ns - slack_ns <= hl_child_end_ns(child)
		            : candidate->process->run == parent->run)
			found = candidate->process;
	}
	return found;
}

const struct hl_process *hl_process_tree_parent(const struct hl_process_tree *tree,
                                                const struct hl_process *process)
{
	return hl_process_tree_child(
		tree, process,
		&(struct hl_child_entry){ .pid = process->profile.parent_pid,
	                                  .end_unix_ns = process->profile.start_unix_ns });
}
