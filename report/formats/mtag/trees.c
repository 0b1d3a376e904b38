#include "report/formats/mtag/trees.h"

#include "common/sys/strbuf.h"
#include "report/util/figures.h"

#include <string.h>

/* Jansson takes 2,048 levels, and a scope has two. */
enum { DEPTH_LIMIT = 1000, MAX_QUOTED = 60 };

/* Only the first failure is kept. A figure that cannot be read is 0. */
struct tree_reader {
	const char *path;
	struct hl_mtag_file *file;
	struct hl_error *error;
	int result;
	const char *tree, *scope; /* the keys that lead to what is being read; or NULL */
};

struct totals {
	int64_t allocated, freed;
};

static void fail(struct tree_reader *reader, const char *key, const char *fault)
{
	char *path_text = hl_copy("");

	if (reader->scope)
		hl_append(&path_text, " in \"%.*s\"", MAX_QUOTED, reader->scope);
	if (reader->tree)
		hl_append(&path_text, " in \"%.*s\"", MAX_QUOTED, reader->tree);
	if (reader->result == 0)
		reader->result = HL_FAIL(reader->error, -EINVAL, "%s: \"%.*s\"%s %s", reader->path,
		                         MAX_QUOTED, key, path_text, fault);
	free(path_text);
}

/* Tools that keep all numbers as doubles may write 12.0 or 1e+17. */
static bool is_whole_number(const json_t *number)
{
	double value = json_number_value(number);

	return json_is_integer(number) ||
	       (json_is_real(number) && value > -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value);
}

static int64_t read_number(struct tree_reader *reader, const json_t *object, const char *key)
{
	const json_t *number = json_object_get(object, key);

	if (!is_whole_number(number))
		fail(reader, key, number ? "is not a whole number" : "is missing");
	else if (json_number_value(number) < 0)
		fail(reader, key, "is negative: a difference cannot be read");
	else
		return json_is_integer(number) ? json_integer_value(number)
		                               : (int64_t)json_real_value(number);
	return 0;
}

static int64_t read_optional(struct tree_reader *reader, const json_t *object, const char *key)
{
	return json_object_get(object, key) ? read_number(reader, object, key) : 0;
}

static int read_id(struct tree_reader *reader, const json_t *object, const char *key)
{
	int64_t id = read_number(reader, object, key);

	if (id > INT_MAX)
		fail(reader, key, "is too large for an id");
	return id > INT_MAX ? 0 : (int)id;
}

static const char *read_text(struct tree_reader *reader, const json_t *object, const char *key)
{
	const json_t *text = json_object_get(object, key);

	if (!json_is_string(text))
		fail(reader, key, text ? "is not a string" : "is missing");
	return json_is_string(text) ? json_string_value(text) : "";
}

static struct totals read_own_figures(struct tree_reader *reader, const json_t *object, uint32_t id)
{
	struct hl_scope *scope = hl_threading_scope(reader->file->threading, id);
	struct hl_site site = { .scope = id };
	int64_t *costs = site.costs.of;

	costs[HL_COST_ALLOCATED_BYTES] = read_number(reader, object, "nBytesSelfAllocated");
	scope->freed_bytes = read_number(reader, object, "nBytesSelfFreed");
	scope->visits = read_number(reader, object, "nTimesEnteredAndExited");
	for (int call = 0; call < HL_MTAG_CALLS; call++) {
		scope->mtag_calls[call] = read_number(reader, object, hl_mtag_call_keys[call]);
		if (call != HL_MTAG_FREE)
			costs[HL_COST_ALLOCS] = hl_sum(costs[HL_COST_ALLOCS], scope->mtag_calls[call]);
	}
	hl_threading_add_site(reader->file->threading, &site);
	return (struct totals){ costs[HL_COST_ALLOCATED_BYTES], scope->freed_bytes };
}

static bool contradicts(const json_t *object, const char *key, int64_t sum)
{
	const json_t *stated = json_object_get(object, key);

	return stated && json_number_value(stated) != (double)sum;
}

static struct totals read_scope(struct tree_reader *reader, const char *key, const json_t *object,
                                uint32_t id, int depth)
{
	json_t *children = json_object_get(object, "nestedScopes"), *child;
	const char *child_key;

	if (!json_is_object(object))
		fail(reader, key, "is not an object");
	if (depth > DEPTH_LIMIT)
		fail(reader, key, "is more than 1,000 deep, which is the limit");
	reader->scope = key;
	struct totals totals = read_own_figures(reader, object, id);
	if (!json_is_object(children))
		fail(reader, "nestedScopes", children ? "is not an object" : "is missing");
	json_object_foreach(children, child_key, child)
	{
		reader->scope = key;
		if (!hl_starts_with(child_key, HL_MTAG_SCOPE))
			fail(reader, child_key, "does not start with \"" HL_MTAG_SCOPE "\"");
		if (reader->result < 0)
			break;
		struct totals part = read_scope(reader, child_key, child,
		                                hl_threading_add_scope(reader->file->threading, id,
		                                                       child_key + strlen(HL_MTAG_SCOPE)),
		                                depth + 1);
		totals = (struct totals){ hl_sum(totals.allocated, part.allocated),
			                  hl_sum(totals.freed, part.freed) };
	}
	reader->file->wrong_totals += contradicts(object, "nBytesTotalAllocated", totals.allocated) ||
	                              contradicts(object, "nBytesTotalFreed", totals.freed);
	reader->scope = NULL;
	return totals;
}

/* NULL after a failure. */
static const char *find_root(struct tree_reader *reader, const char *tree_key, json_t *tree)
{
	const char *key, *found = NULL;
	json_t *member;
	size_t count = 0;

	json_object_foreach(tree, key, member)
	{
		if (hl_starts_with(key, HL_MTAG_SCOPE)) {
			found = key;
			count++;
		}
	}
	if (count != 1)
		fail(reader, tree_key, "must be an object with exactly one \"" HL_MTAG_SCOPE "...\"");
	return count == 1 ? found : NULL;
}

static int number_after(const char *text, const char *prefix)
{
	long number = hl_starts_with(text, prefix) ? strtol(text + strlen(prefix), NULL, 10) : 0;

	return number > 0 && number <= INT_MAX ? (int)number : 0;
}

/* For a tree that a rule merged from several threads. Its "TID" is no thread's, its key has the first
 * thread's id, and its root is named after the rule's pattern. */
static void mark_merged(struct tree_reader *reader, struct hl_thread_group *thread, const char *rule,
                        const char *root_key)
{
	thread->mtag.has_number = true;
	thread->mtag.number = thread->tid;
	thread->tid = number_after(reader->tree, HL_MTAG_TREE);
	thread->rule = (size_t)number_after(rule, HL_MTAG_RULE);
	thread->pattern = hl_intern(&reader->file->threading->names, root_key + strlen(HL_MTAG_SCOPE));
	for (const char *at = thread->name; *at; at++)
		thread->count += *at == ',';
}

/* Each tree is a thread of its own whatever its TID, since chained runs of mtag-postprocess repeat those. */
static void read_tree(struct tree_reader *reader, const char *key, json_t *tree)
{
	struct hl_threading *threading = reader->file->threading;
	const char *root_key = find_root(reader, key, tree);

	if (!root_key)
		return;
	reader->tree = key;
	uint32_t index = hl_threading_add_thread(threading, read_text(reader, tree, "ThreadName"));
	struct hl_thread_group *thread = &threading->threads.items[index];
	thread->tid = read_id(reader, tree, "TID");
	thread->count = 1;
	thread->mtag.node_limit = read_optional(reader, tree, "nMaxTreeNodes");
	thread->mtag.refused_scopes = read_optional(reader, tree, "nPushNodeFailures");
	thread->mtag.lost_frees = read_optional(reader, tree, "nFreeTrackingFailed");
	thread->mtag.vm_size = read_optional(reader, tree, "nVmSizeAtCreation");
	HL_PUSH(thread->ids, index + 1);
	if (json_object_get(tree, "manipulatedByRule"))
		mark_merged(reader, thread, read_text(reader, tree, "manipulatedByRule"), root_key);
	if (thread->tid >= HL_MTAG_FIRST_MADE_UP_TID) {
		thread->mtag.number = thread->pattern ? thread->mtag.number : thread->tid;
		thread->mtag.has_number = true;
		thread->tid = 0;
	}
	read_scope(reader, root_key, json_object_get(tree, root_key), thread->root, 0);
	reader->tree = NULL;
}

int hl_mtag_read_trees(json_t *root, const char *path, struct hl_mtag_file *file, struct hl_error *error)
{
	struct tree_reader reader = { path, file, .error = error };
	struct hl_threading *threading = file->threading = hl_threading_new();
	const char *key;
	json_t *tree;

	file->pid = read_id(&reader, root, "PID");
	threading->mtag.is_there = true;
	threading->mtag.started = hl_intern(&threading->names, read_text(&reader, root, "tmStartProfiling"));
	threading->mtag.taken = hl_intern(&threading->names, read_text(&reader, root, "tmCurrentSnapshot"));
	for (int size = 0; size < HL_MTAG_SIZES; size++)
		threading->mtag.sizes[size] = read_optional(&reader, root, hl_mtag_size_keys[size]);
	json_object_foreach(root, key, tree)
	{
		if (reader.result == 0 && hl_starts_with(key, HL_MTAG_TREE))
			read_tree(&reader, key, tree);
		else if (json_object_get(tree, "ThreadName"))
			fail(&reader, key, "is a tree, so it must start with \"" HL_MTAG_TREE "\"");
	}
	return reader.result;
}
