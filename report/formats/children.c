#include "report/formats/children.h"

#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { MOST_GENERATIONS = 16 };

/* A process that may be a child, with the key by which it is looked up. */
struct candidate {
	uint64_t key, start_unix_ns;
	struct hl_process *process;
};

/* Sorted by key and start. */
struct index {
	struct candidate *items;
	size_t count, capacity;
};

struct matcher {
	struct hl_run *run;
	struct index by_pid, by_parent;
	bool *is_claimed;       /* for each process of the run: an entry was matched with it */
	uint64_t *group_end_ns; /* likewise: if its parent ended it along with its process group, by when */
	struct hl_set adopted;  /* the pids of unseen children that were reaped by an image that did not start
	                           them */
};

void hl_children_take(struct hl_process *process, uint32_t exit_code, const struct hl_child_entry *entries,
                      size_t count)
{
	if (exit_code && process->exit_state != HL_EXIT_RUNNING)
		process->exit = (struct hl_exit){ .has_status = true, .status = (uint8_t)(exit_code - 1) };
	for (size_t i = 0; i < MIN(count, (size_t)HL_MOST_CHILD_ENTRIES); i++)
		if ((entries[i].max_rss_bytes | entries[i].faulted_bytes) <= INT64_MAX)
			HL_PUSH(process->children, entries[i]);
}

static int by_key_and_start(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->key != b->key ? HL_COMPARE(a->key, b->key) : HL_COMPARE(a->start_unix_ns, b->start_unix_ns);
}

/* An image that exec replaced does not count: the question is whether the last one was seen. */
static void index_processes(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->run->processes.count; i++) {
		struct hl_process *process = &matcher->run->processes.items[i];
		uint64_t start_unix_ns = process->profile.start_unix_ns;
		if (process->exit_state == HL_EXIT_REPLACED || process->importer)
			continue;
		HL_PUSH(matcher->by_pid,
		        { hl_process_pid_key(process, process->record.pid), start_unix_ns, process });
		HL_PUSH(matcher->by_parent,
		        { hl_process_pid_key(process, process->profile.parent_pid), start_unix_ns, process });
	}
	HL_SORT(matcher->by_pid, by_key_and_start);
	HL_SORT(matcher->by_parent, by_key_and_start);
}

static size_t first_from(const struct index *index, uint64_t key, uint64_t start_unix_ns)
{
	struct candidate least = { key, start_unix_ns, NULL };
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

static uint64_t end_of(const struct hl_child_entry *child)
{
	return child->end_unix_ns ? child->end_unix_ns : UINT64_MAX;
}

static bool *claim_of(const struct matcher *matcher, const struct hl_process *process)
{
	return &matcher->is_claimed[process - matcher->run->processes.items];
}

/* Claims the next free process from *at on, in the index by parent, that has the key and began by `last_ns`.
 * NULL if there is none. */
static struct hl_process *claim_next(const struct matcher *matcher, size_t *at, uint64_t key,
                                     uint64_t last_ns, const struct hl_process *parent)
{
	for (; *at < matcher->by_parent.count; ++*at) {
		const struct candidate *candidate = &matcher->by_parent.items[*at];
		if (candidate->key != key || candidate->start_unix_ns > last_ns)
			break;
		if (candidate->process != parent && !*claim_of(matcher, candidate->process)) {
			*claim_of(matcher, candidate->process) = true;
			return candidate->process;
		}
	}
	return NULL;
}

/* Claims a child of `parent_pid` that began while the entry's child lived. */
static struct hl_process *claim(const struct matcher *matcher, int parent_pid,
                                const struct hl_process *parent, const struct hl_child_entry *child)
{
	uint64_t key = hl_process_pid_key(parent, parent_pid);
	size_t at = first_from(&matcher->by_parent, key, MAX(child->start_unix_ns, 1));

	return claim_next(matcher, &at, key, end_of(child), parent);
}

/* The last process with the entry's pid that began while its child lived. It may be claimed already: a child
 * has two entries if its parent called exec, or if another process adopted it. */
static struct hl_process *find_by_pid(const struct matcher *matcher, const struct hl_process *parent,
                                      const struct hl_child_entry *child)
{
	/* The clock may be set back a little, and pids do not come round that fast. */
	const uint64_t slack_ns = 1000000000;
	uint64_t key = hl_process_pid_key(parent, child->pid);
	uint64_t first_ns = child->start_unix_ns - MIN(child->start_unix_ns, slack_ns);
	struct hl_process *found = NULL;

	for (size_t at = first_from(&matcher->by_pid, key, 0); at < matcher->by_pid.count; at++) {
		const struct candidate *candidate = &matcher->by_pid.items[at];
		if (candidate->key != key || (found && candidate->start_unix_ns > end_of(child)))
			break;
		/* Without a start, only the run tells it from an earlier process with that pid. */
		if (candidate->start_unix_ns ? candidate->start_unix_ns >= first_ns &&
		                                       candidate->start_unix_ns - slack_ns <= end_of(child)
		                             : candidate->process->run == parent->run)
			found = candidate->process;
	}
	return found;
}

/* A forked child's VmHWM begins at its parent's RSS too. */
static bool is_own_rss(const struct hl_process *process, const struct hl_process *parent,
                       const struct hl_child_entry *child)
{
	for (size_t i = 0; i < process->children.count; i++)
		if (process->children.items[i].max_rss_bytes >= child->max_rss_bytes)
			return false;
	return child->kind == HL_CHILD_BY_PID && (process->profile.flags & HL_FLAG_FORKED ||
	                                          hl_child_rss_is_own(child, parent->record.vmhwm_bytes));
}

static void tell_end(struct hl_process *process, const struct hl_process *parent,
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

/* An entry that is settled gets a count of 0. */
static void match_by_pid(struct matcher *matcher, struct hl_process *parent)
{
	for (size_t i = 0; i < parent->children.count; i++) {
		struct hl_child_entry *child = &parent->children.items[i];
		if (child->kind != HL_CHILD_BY_PID || !child->count)
			continue;
		struct hl_process *found = find_by_pid(matcher, parent, child);
		uint64_t key = hl_process_pid_key(parent, child->pid);
		if (found) {
			*claim_of(matcher, found) = true;
			tell_end(found, parent, child);
			if (found->exit.by_parent && child->flags & HL_CHILD_GROUP_SIGNALLED)
				matcher->group_end_ns[found - matcher->run->processes.items] = end_of(child);
			child->count = 0;
		} else if (!child->start_unix_ns && child->flags & HL_CHILD_HAS_SIZE) {
			hl_set_add(&matcher->adopted, &key);
		}
	}
}

static const struct hl_process *parent_of(const struct matcher *matcher, const struct hl_process *process)
{
	return find_by_pid(matcher, process,
	                   &(struct hl_child_entry){ .pid = process->profile.parent_pid,
	                                             .end_unix_ns = process->profile.start_unix_ns });
}

static bool is_ancestor(const struct matcher *matcher, const struct hl_process *ancestor,
                        const struct hl_process *process)
{
	for (int i = 0; process && process != ancestor && i < MOST_GENERATIONS; i++)
		process = parent_of(matcher, process);
	return process == ancestor;
}

/* A signal to a process group ends a parent with its children, so nobody tells of theirs. One that went on
 * allocating had left the group. */
static void match_group(const struct matcher *matcher, struct hl_process *process)
{
	const struct hl_process *ancestor = process;

	if (process->pack || process->exit_state != HL_EXIT_KILLED || process->exit.has_status ||
	    process->exit.signal)
		return;
	for (int i = 0; i < MOST_GENERATIONS && (ancestor = parent_of(matcher, ancestor)); i++)
		if (matcher->group_end_ns[ancestor - matcher->run->processes.items] >
		    process->profile.start_unix_ns + process->record.elapsed_ns)
			process->exit.by_parent = true;
}

/* A signal may also reach a process that is on its way out, and has finished its files. */
static bool may_have_died_of(const struct hl_process *process, int signal)
{
	return process->exit.signal ? process->exit.signal == signal
	                            : process->exit_state == HL_EXIT_KILLED && !process->exit.has_status;
}

/* An ancestor that ends a process counts as its parent. */
static void match_signals(const struct matcher *matcher, const struct hl_process *sender)
{
	for (size_t i = 0; i < sender->children.count; i++) {
		const struct hl_child_entry *sent = &sender->children.items[i];
		struct hl_process *found =
			sent->kind == HL_CHILD_SIGNAL ? find_by_pid(matcher, sender, sent) : NULL;
		if (found && found != sender && !found->pack && may_have_died_of(found, sent->wait_status) &&
		    is_ancestor(matcher, sender, found))
			found->exit.by_parent = true;
	}
}

static bool was_adopted(const struct matcher *matcher, const struct hl_process *parent,
                        const struct hl_child_entry *child)
{
	uint64_t key = hl_process_pid_key(parent, child->pid);

	return !(child->flags & HL_CHILD_HAS_SIZE) && hl_set_find(&matcher->adopted, &key);
}

/* A child in a new pid namespace has another pid than its parent knows, and a parent_pid of 0. */
static void match_other_namespace(const struct matcher *matcher, struct hl_process *parent,
                                  const struct hl_child_entry *child)
{
	struct hl_process *found = claim(matcher, 0, parent, child);

	if (found)
		tell_end(found, parent, child);
	else
		add_unseen(parent, child, 1);
}

static bool overlap(const struct hl_child_entry *a, const struct hl_child_entry *b)
{
	return a != b && a->kind == b->kind && a->start_unix_ns <= end_of(b) && b->start_unix_ns <= end_of(a);
}

/* Shells that ran at the same time cannot be told apart. So an end is passed on only if all of them had it,
 * and any of them may be the one that is missing. */
static void match_shell(const struct matcher *matcher, struct hl_process *parent,
                        const struct hl_child_entry *shell)
{
	struct hl_process *found = claim(matcher, parent->record.pid, parent, shell);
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
	if (found)
		tell_end(found, parent, &any);
	else
		add_unseen(parent, &any, 1);
}

static bool may_be_signalled(const struct hl_child_entry *fold)
{
	return fold->flags & HL_CHILD_BY_PARENT || !WIFEXITED(fold->wait_status) ||
	       !(fold->flags & HL_CHILD_HAS_SIZE);
}

/* Folded entries only have a count, and any of their children may be one that is missing. */
static void match_folded(const struct matcher *matcher, struct hl_process *parent)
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
		all.end_unix_ns = MAX(all.end_unix_ns, end_of(fold));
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
	size_t at = first_from(&matcher->by_parent, key, all.start_unix_ns);
	for (struct hl_process *found;
	     missing && (found = claim_next(matcher, &at, key, all.end_unix_ns, parent)); missing--)
		if (kinds_signalled == 1 && found->exit_state == HL_EXIT_KILLED && !found->exit.has_status &&
		    !(found->profile.flags & HL_FLAG_RAW_EXIT))
			tell_end(found, parent, signalled);
	of_unknown_size = MIN(of_unknown_size, missing);
	add_unseen(parent, &all, (uint32_t)MIN(missing - of_unknown_size, UINT32_MAX));
	all.flags &= (uint8_t)~HL_CHILD_HAS_SIZE;
	add_unseen(parent, &all, (uint32_t)MIN(of_unknown_size, UINT32_MAX));
}

/* Their number is unknown. If some of them were seen, only a size that none of those explains shows another.
 */
static void match_others(const struct matcher *matcher, struct hl_process *parent,
                         const struct hl_child_entry *others)
{
	uint64_t key = hl_process_pid_key(parent, parent->record.pid);
	size_t at = first_from(&matcher->by_parent, key, MAX(others->start_unix_ns, 1));
	int64_t explained = -1;

	for (const struct hl_process *found;
	     (found = claim_next(matcher, &at, key, end_of(others), parent));) {
		explained = MAX(explained, MAX(found->record.vmhwm_bytes, 0));
		for (size_t i = 0; i < found->children.count; i++)
			explained = MAX(explained, (int64_t)found->children.items[i].max_rss_bytes);
	}
	struct hl_child_entry own = *others;
	own.flags &= (uint8_t)~HL_CHILD_RSS_IS_SHARED;
	if (explained < 0 || hl_child_rss_is_own(&own, MAX(explained, parent->record.vmhwm_bytes)))
		add_unseen(parent, others, 1);
}

/* When the child that ends first chooses first, all find a process that can. */
static int first_to_end_first(const void *left, const void *right)
{
	return HL_COMPARE(end_of(left), end_of(right));
}

static void match_rest(const struct matcher *matcher, struct hl_process *parent)
{
	HL_SORT(parent->children, first_to_end_first);
	for (size_t i = 0; i < parent->children.count; i++) {
		const struct hl_child_entry *child = &parent->children.items[i];
		if (child->count && child->kind == HL_CHILD_BY_PID && !was_adopted(matcher, parent, child))
			match_other_namespace(matcher, parent, child);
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
	struct matcher matcher = { .run = run,
		                   .is_claimed = hl_alloc(run->processes.count, sizeof(bool)),
		                   .group_end_ns = hl_alloc(run->processes.count, sizeof(uint64_t)),
		                   .adopted = HL_SET(uint64_t, uint64_t) };
	struct hl_process *processes = run->processes.items;

	index_processes(&matcher);
	for (size_t i = 0; i < run->processes.count; i++)
		match_by_pid(&matcher, &processes[i]);
	for (size_t i = 0; i < run->processes.count; i++)
		if (!processes[i].pack && !processes[i].is_named_alone)
			match_rest(&matcher, &processes[i]);
	for (size_t i = 0; i < run->processes.count; i++) {
		match_signals(&matcher, &processes[i]);
		match_group(&matcher, &processes[i]);
		free(processes[i].children.items);
		processes[i].children = (struct hl_child_list){ 0 };
	}
	free(matcher.by_pid.items);
	free(matcher.by_parent.items);
	free(matcher.is_claimed);
	free(matcher.group_end_ns);
	hl_set_clear(&matcher.adopted);
}
