#include "report/input/children.h"

#include "report/input/process_tree.h"

#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { MOST_GENERATIONS = 16 };

struct child_matcher {
	struct hl_run *run;
	struct hl_process_tree tree;
	struct match_state {
		bool is_matched;       /* an entry has found the process */
		uint64_t group_end_ns; /* when its parent ended its process group, or 0 */
	} * states;                    /* by the process's index in the run */
	struct hl_set adopted;         /* the pids of unseen children whose reaper did not start them */
};

static struct match_state *state_of(const struct child_matcher *matcher, const struct hl_process *process)
{
	return &matcher->states[process - matcher->run->processes.items];
}

/* Returns the next process in the index by parent, from *at on, that has the key, began by `last_ns` and is
 * not matched yet, and marks it as matched. NULL if there is none. */
static struct hl_process *match_next(const struct child_matcher *matcher, size_t *at, uint64_t key,
                                     uint64_t last_ns, const struct hl_process *parent)
{
	for (; *at < matcher->tree.by_parent.count; ++*at) {
		const struct hl_pid_entry *candidate = &matcher->tree.by_parent.items[*at];
		if (candidate->key != key || candidate->start_unix_ns > last_ns)
			break;
		if (candidate->process != parent && !state_of(matcher, candidate->process)->is_matched) {
			state_of(matcher, candidate->process)->is_matched = true;
			return candidate->process;
		}
	}
	return NULL;
}

/* Whether the entry's ru_maxrss is the process's own VmHWM, and not that of one of its children or of its
 * parent. For a forked child the parent's does no harm, since its VmHWM begins at the parent's RSS too. */
static bool is_own_rss(const struct hl_process *process, const struct hl_process *parent,
                       const struct hl_child_entry *child)
{
	for (size_t i = 0; i < process->children.count; i++)
		if (process->children.items[i].max_rss_bytes >= child->max_rss_bytes)
			return false;
	return child->kind == HL_CHILD_BY_PID && (process->profile.flags & HL_FLAG_FORKED ||
	                                          hl_child_rss_is_own(child, parent->record.vmhwm_bytes));
}

/* Gives a process the end that its parent's entry reports. */
static void set_exit(struct hl_process *process, const struct hl_process *parent,
                     const struct hl_child_entry *child)
{
	struct hl_exit *exit = &process->exit;
	bool has_status = child->flags & HL_CHILD_HAS_STATUS, has_ended = child->flags & HL_CHILD_HAS_SIZE;

	if (process->pack || process->exit_state == HL_EXIT_RUNNING)
		return;
	if (has_status && WIFEXITED(child->wait_status))
		*exit = (struct hl_exit){ .has_status = true, .status = WEXITSTATUS(child->wait_status) };
	else if (has_status)
		*exit = (struct hl_exit){ .signal = WTERMSIG(child->wait_status) };
	if (has_status || (process->exit_state == HL_EXIT_KILLED && !exit->has_status && !exit->signal))
		exit->by_parent = child->flags & HL_CHILD_BY_PARENT;
	if (has_ended) {
		exit->max_rss_bytes = (int64_t)child->max_rss_bytes;
		exit->is_own_rss = is_own_rss(process, parent, child);
	}
}

static void add_unseen(struct hl_process *parent, const struct hl_child_entry *child, uint32_t count)
{
	struct hl_unseen_children *unseen = &parent->unseen_children;
	int64_t vmhwm = parent->record.vmhwm_bytes, peak = (int64_t)hl_child_peak_rss(child, vmhwm);
	bool has_size = child->flags & HL_CHILD_HAS_SIZE;
	bool is_largest = has_size && peak > unseen->peak_rss_bytes;

	count = MIN(count, UINT32_MAX - unseen->count);
	/* A child of vfork that touched no page ran no program. */
	if (!count || (has_size && child->max_rss_bytes && !peak) || child->flags & HL_CHILD_IS_FILTERED)
		return;
	unseen->count += count;
	unseen->of_unknown_size += has_size ? 0 : count;
	if (is_largest) {
		unseen->peak_rss_bytes = peak;
		unseen->is_estimate = child->kind == HL_CHILD_FOLDED || !hl_child_rss_is_own(child, vmhwm);
	}
	if (is_largest || (!unseen->name && !unseen->peak_rss_bytes)) {
		free(unseen->name);
		unseen->name = *child->name ? hl_format("%.*s", HL_CHILD_NAME_SIZE, child->name) : NULL;
	}
}

/* An entry that finds its process gets a count of 0. A process may have two entries, if its parent called
 * exec or another process adopted it. */
static void match_by_pid(struct child_matcher *matcher, struct hl_process *parent)
{
	for (size_t i = 0; i < parent->children.count; i++) {
		struct hl_child_entry *child = &parent->children.items[i];
		if (child->kind != HL_CHILD_BY_PID || !child->count)
			continue;
		struct hl_process *found = hl_process_tree_child(&matcher->tree, parent, child);
		uint64_t key = hl_process_pid_key(parent, child->pid);
		if (found) {
			state_of(matcher, found)->is_matched = true;
			set_exit(found, parent, child);
			if (found->exit.by_parent && child->flags & HL_CHILD_GROUP_SIGNALLED)
				state_of(matcher, found)->group_end_ns = hl_child_end_ns(child);
			child->count = 0;
		} else if (!child->start_unix_ns && child->flags & HL_CHILD_HAS_SIZE) {
			hl_set_add(&matcher->adopted, &key);
		}
	}
}

static bool is_ancestor(const struct child_matcher *matcher, const struct hl_process *ancestor,
                        const struct hl_process *process)
{
	for (int i = 0; process && process != ancestor && i < MOST_GENERATIONS; i++)
		process = hl_process_tree_parent(&matcher->tree, process);
	return process == ancestor;
}

/* A signal to a process group kills a parent along with its children, so no entry says how the children
 * ended. They count as ended by their parent, unless they allocated later, and so had left the group. */
static void match_group(const struct child_matcher *matcher, struct hl_process *process)
{
	const struct hl_process *ancestor = process;

	if (process->pack || process->exit_state != HL_EXIT_KILLED || process->exit.has_status ||
	    process->exit.signal)
		return;
	for (int i = 0; i < MOST_GENERATIONS && (ancestor = hl_process_tree_parent(&matcher->tree, ancestor));
	     i++)
		if (state_of(matcher, ancestor)->group_end_ns >
		    process->profile.start_unix_ns + process->record.elapsed_ns)
			process->exit.by_parent = true;
}

/* A signal may also reach a process that is on its way out, and has finished its files. */
static bool may_have_died_of(const struct hl_process *process, int signal)
{
	return process->exit.signal ? process->exit.signal == signal
	                            : process->exit_state == HL_EXIT_KILLED && !process->exit.has_status;
}

/* A process that died of a signal from any ancestor counts as ended by its parent. */
static void match_signals(const struct child_matcher *matcher, const struct hl_process *sender)
{
	for (size_t i = 0; i < sender->children.count; i++) {
		const struct hl_child_entry *sent = &sender->children.items[i];
		struct hl_process *found = sent->kind == HL_CHILD_SIGNAL
		                                   ? hl_process_tree_child(&matcher->tree, sender, sent)
		                                   : NULL;
		if (found && found != sender && !found->pack && may_have_died_of(found, sent->wait_status) &&
		    is_ancestor(matcher, sender, found))
			found->exit.by_parent = true;
	}
}

/* Whether another entry, that of the image that reaped the child, stands for the same child. */
static bool was_adopted(const struct child_matcher *matcher, const struct hl_process *parent,
                        const struct hl_child_entry *child)
{
	uint64_t key = hl_process_pid_key(parent, child->pid);

	return !(child->flags & HL_CHILD_HAS_SIZE) && hl_set_find(&matcher->adopted, &key);
}

/* For an entry whose pid is of no use. If no child of `parent_pid` fits its times, the child is unseen. */
static void match_by_time(const struct child_matcher *matcher, int parent_pid, struct hl_process *parent,
                          const struct hl_child_entry *child)
{
	uint64_t key = hl_process_pid_key(parent, parent_pid);
	size_t at = hl_pid_index_seek(&matcher->tree.by_parent, key, MAX(child->start_unix_ns, 1));
	struct hl_process *found = match_next(matcher, &at, key, hl_child_end_ns(child), parent);

	if (found)
		set_exit(found, parent, child);
	else
		add_unseen(parent, child, 1);
}

static bool overlap(const struct hl_child_entry *a, const struct hl_child_entry *b)
{
	return a != b && a->kind == b->kind && a->start_unix_ns <= hl_child_end_ns(b) &&
	       b->start_unix_ns <= hl_child_end_ns(a);
}

/* Shells that ran at the same time cannot be told apart. So an exit status is used only if all of them had
 * it, and a missing one may be as large as the largest. */
static void match_shell(const struct child_matcher *matcher, struct hl_process *parent,
                        const struct hl_child_entry *shell)
{
	struct hl_child_entry any = *shell;

	for (size_t i = 0; i < parent->children.count; i++) {
		const struct hl_child_entry *other = &parent->children.items[i];
		if (!overlap(shell, other))
			continue;
		if (other->wait_status != shell->wait_status)
			any.flags &= (uint8_t)~HL_CHILD_HAS_STATUS;
		any.kind = HL_CHILD_FOLDED;
		any.name[0] = '\0';
		any.max_rss_bytes = MAX(any.max_rss_bytes, other->max_rss_bytes);
		any.faulted_bytes = MAX(any.faulted_bytes, other->faulted_bytes);
	}
	match_by_time(matcher, parent->record.pid, parent, &any);
}

static bool may_be_signalled(const struct hl_child_entry *fold)
{
	return fold->flags & HL_CHILD_BY_PARENT || !WIFEXITED(fold->wait_status) ||
	       !(fold->flags & HL_CHILD_HAS_SIZE);
}

/* A folded entry has a count of children and no pids, so any of those children may be a missing one. */
static void match_folded(const struct child_matcher *matcher, struct hl_process *parent)
{
	struct hl_child_entry all = { .kind = HL_CHILD_FOLDED, .flags = HL_CHILD_HAS_SIZE };
	const struct hl_child_entry *signalled = NULL;
	uint64_t missing = 0, of_unknown_size = 0, key = hl_process_pid_key(parent, parent->record.pid);
	size_t kinds_signalled = 0;

	for (size_t i = 0; i < parent->children.count; i++) {
		const struct hl_child_entry *fold = &parent->children.items[i];
		if (fold->kind != HL_CHILD_FOLDED || !fold->count)
			continue;
		all.start_unix_ns =
			missing ? MIN(all.start_unix_ns, fold->start_unix_ns) : fold->start_unix_ns;
		all.end_unix_ns = MAX(all.end_unix_ns, hl_child_end_ns(fold));
		all.max_rss_bytes = MAX(all.max_rss_bytes, fold->max_rss_bytes);
		all.faulted_bytes = MAX(all.faulted_bytes, fold->faulted_bytes);
		all.flags |= fold->flags & HL_CHILD_IS_FILTERED;
		missing += fold->count;
		of_unknown_size += fold->flags & HL_CHILD_HAS_SIZE ? 0 : fold->count;
		if (may_be_signalled(fold)) {
			signalled = fold;
			kinds_signalled++;
		}
	}
	size_t at = hl_pid_index_seek(&matcher->tree.by_parent, key, all.start_unix_ns);
	for (struct hl_process *found;
	     missing && (found = match_next(matcher, &at, key, all.end_unix_ns, parent)); missing--)
		if (kinds_signalled == 1 && found->exit_state == HL_EXIT_KILLED && !found->exit.has_status &&
		    !(found->profile.flags & HL_FLAG_RAW_EXIT))
			set_exit(found, parent, signalled);
	of_unknown_size = MIN(of_unknown_size, missing);
	add_unseen(parent, &all, (uint32_t)MIN(missing - of_unknown_size, UINT32_MAX));
	all.flags &= (uint8_t)~HL_CHILD_HAS_SIZE;
	add_unseen(parent, &all, (uint32_t)MIN(of_unknown_size, UINT32_MAX));
}

/* An HL_CHILD_OTHERS entry has no count. If some of its children were seen, a further one is assumed only for
 * a size that none of them explains. */
static void match_others(const struct child_matcher *matcher, struct hl_process *parent,
                         const struct hl_child_entry *others)
{
	uint64_t key = hl_process_pid_key(parent, parent->record.pid);
	size_t at = hl_pid_index_seek(&matcher->tree.by_parent, key, MAX(others->start_unix_ns, 1));
	int64_t explained = -1;

	for (const struct hl_process *found;
	     (found = match_next(matcher, &at, key, hl_child_end_ns(others), parent));) {
		explained = MAX(explained, MAX(found->record.vmhwm_bytes, 0));
		for (size_t i = 0; i < found->children.count; i++)
			explained = MAX(explained, (int64_t)found->children.items[i].max_rss_bytes);
	}
	struct hl_child_entry own = *others;
	own.flags &= (uint8_t)~HL_CHILD_RSS_IS_SHARED;
	if (explained < 0 || hl_child_rss_is_own(&own, MAX(explained, parent->record.vmhwm_bytes)))
		add_unseen(parent, others, 1);
}

/* Matching the entries in this order finds a process for as many of them as possible. */
static int first_to_end_first(const void *left, const void *right)
{
	return HL_COMPARE(hl_child_end_ns(left), hl_child_end_ns(right));
}

/* Matches the entries that match_by_pid left over. */
static void match_rest(const struct child_matcher *matcher, struct hl_process *parent)
{
	HL_SORT(parent->children, first_to_end_first);
	for (size_t i = 0; i < parent->children.count; i++) {
		const struct hl_child_entry *child = &parent->children.items[i];
		/* A child in a new pid namespace records another pid, and a parent_pid of 0. */
		if (child->count && child->kind == HL_CHILD_BY_PID && !was_adopted(matcher, parent, child))
			match_by_time(matcher, 0, parent, child);
		else if (child->count && child->kind == HL_CHILD_SHELL)
			match_shell(matcher, parent, child);
	}
	match_folded(matcher, parent);
	for (size_t i = 0; i < parent->children.count; i++)
		if (parent->children.items[i].kind == HL_CHILD_OTHERS)
			match_others(matcher, parent, &parent->children.items[i]);
	if (parent->profile.flags & HL_FLAG_CHILDREN_LOST)
		add_unseen(parent, &(struct hl_child_entry){ 0 }, 1);
}

void hl_children_match(struct hl_run *run)
{
	struct child_matcher matcher = { .run = run,
		                         .tree = hl_process_tree_of(run),
		                         .states = hl_alloc(run->processes.count, sizeof *matcher.states),
		                         .adopted = HL_SET(uint64_t, uint64_t) };
	struct hl_process *processes = run->processes.items;

	for (size_t i = 0; i < run->processes.count; i++)
		match_by_pid(&matcher, &processes[i]);
	for (size_t i = 0; i < run->processes.count; i++)
		if (!processes[i].pack && !processes[i].is_named_alone)
			match_rest(&matcher, &processes[i]);
	for (size_t i = 0; i < run->processes.count; i++) {
		match_signals(&matcher, &processes[i]);
		match_group(&matcher, &processes[i]);
		free(processes[i].children.items);
		memset(&processes[i].children, 0, sizeof processes[i].children);
	}
	hl_process_tree_free(&matcher.tree);
	free(matcher.states);
	hl_set_clear(&matcher.adopted);
}
