/* process_tree.h: finds a run's processes by pid or by parent. Pids are reused, so every lookup also goes by
 * the time of the process's start. Images that exec replaced are left out: a parent hears of the last one. */
#ifndef HL_INPUT_PROCESS_TREE_H
#define HL_INPUT_PROCESS_TREE_H

#include "report/model/run.h"

/* Sorted by key and start. */
struct hl_pid_index {
	struct hl_pid_entry {
		uint64_t key, start_unix_ns; /* the key is from hl_process_pid_key */
		struct hl_process *process;
	} * items;
	size_t count, capacity;
};

/* It points into the run, whose processes must not move. */
struct hl_process_tree {
	struct hl_pid_index by_pid, by_parent;
};

struct hl_process_tree hl_process_tree_of(const struct hl_run *run);
void hl_process_tree_free(struct hl_process_tree *tree);

/* The position of the first entry that is not before that key and start. */
size_t hl_pid_index_seek(const struct hl_pid_index *index, uint64_t key, uint64_t start_unix_ns);

/* A time by which the child had ended for certain. */
static inline uint64_t hl_child_end_ns(const struct hl_child_entry *child)
{
	return child->end_unix_ns ? child->end_unix_ns : UINT64_MAX;
}

/* The last process with the pid in `parent`'s entry that began while the entry's child lived, or NULL. */
struct hl_process *hl_process_tree_child(const struct hl_process_tree *tree, const struct hl_process *parent,
                                         const struct hl_child_entry *child);
/* NULL if the parent is not in the run. */
const struct hl_process *hl_process_tree_parent(const struct hl_process_tree *tree,
                                                const struct hl_process *process);

#endif
