#include "report/formats/mtag/trees.h"

#include "report/util/figures.h"
#include "report/util/path.h"

#include <string.h>

/* Jansson takes 2,048 levels, and a scope has two. */
enum { DEPTH_LIMIT = 1000, MAX_QUOTED = 60 };

/* After the first failure, it reads zeros. */
struct taker {
	const char *path;
	struct hl_mtag_file *file;
	struct hl_error *error;
	int result;
	const char *tree, *scope; /* the keys that lead to what is being read; or NULL */
};

struct totals {
	int64_t allocated, freed;
};

static void fail(struct taker *taker, const char *key, const char *fault)
{
	char *place = hl_copy("");

	if (taker->scope)
		hl_append(&place, " in \"%.*s\"", MAX_QUOTED, taker->scope);
	if (taker->tree)
		hl_append(&place, " in \"%.*s\"", MAX_QUOTED, taker->tree);
	if (taker->result == 0)
		taker->result = HL_FAIL(taker->error, -EINVAL, "%s: \"%.*s\"%s %s", taker->path, MAX_QUOTED,
		                        key, place, fault);
	free(place);
}

/* Tools that keep all numbers as doubles may write 12.0 or 1e+17. */
static bool is_whole_number(const json_t *number)
{
	double value = json_number_value(number);

	return json_is_integer(number) ||
	       (json_is_real(number) && value > -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value);
}

static int64_t take_number(struct taker *taker, const json_t *object, const char *key)
{
	const json_t *number = json_object_get(object, key);

	if (!is_whole_number(number))
		fail(taker, key, number ? "is not a whole number" : "is missing");
	else if (json_number_value(number) < 0)
		fail(taker, key, "is negative: a difference cannot be read");
	else
		return json_is_integer(number) ? json_integer_value(number)
		                               : (int64_t)json_real_value(number);
	return 0;
}

static int64_t take_optional(struct taker *taker, const json_t *object, const char *key)
{
	return json_object_get(object, key) ? take_number(taker, object, key) : 0;
}

static int take_id(struct taker *taker, const json_t *object, const char *key)
{
	int64_t id = take_number(taker, object, key);

	if (id > INT_MAX)
		fail(taker, key, "is too large for an id");
	return id > INT_MAX ? 0 : (int)id;
}

static const char *take_text(struct taker *taker, const json_t *object, const char *key)
{
	const json_t *text = json_object_get(object, key);

	if (!json_is_string(text))
		fail(taker, key, text ? "is not a string" : "is missing");
	return json_is_string(text) ? json_string_value(text) : "";
}

static struct totals take_own_figures(struct taker *taker, const json_t *object, uint32_t id)
{
	struct hl_scope *scope = hl_threading_scope(taker->file->threading, id);
	struct hl_site site = { .scope = id };
	int64_t *costs = site.costs.of;

	costs[HL_COST_ALLOCATED_BYTES] = take_number(taker, object, "nBytesSelfAllocated");
	scope->freed_bytes = take_number(taker, object, "nBytesSelfFreed");
	scope->visits = take_number(taker, object, "nTimesEnteredAndExited");
	for (int call = 0; call < HL_MTAG_CALLS; call++) {
		scope->mtag_calls[call] = take_number(taker, object, hl_mtag_call_keys[call]);
		if (call != HL_MTAG_FREE)
			costs[HL_COST_ALLOCS] = hl_sum(costs[HL_COST_ALLOCS], scope->mtag_calls[call]);
	}
	hl_threading_add_site(taker->file->threading, &site);
	return (struct totals){ costs[HL_COST_ALLOCATED_BYTES], scope->freed_bytes };
}

static bool contradicts(const json_t *object, const char *key, int64_t sum)
{
	const json_t *stated = json_object_get(object, key);

	return stated && json_number_value(stated) != (double)sum;
}

static struct totals take_scope(struct taker *taker, const char *key, const json_t *object, uint32_t id,
                                int depth)
{
	json_t *children = json_object_get(object, "nestedScopes"), *child;
	const char *child_key;

	if (!json_is_object(object))
		fail(taker, key, "is not an object");
	if (depth > DEPTH_LIMIT)
		fail(taker, key, "is more than 1,000 deep, which is the limit");
	taker->scope = key;
	struct totals totals = take_own_figures(taker, object, id);
	if (!json_is_object(children))
		fail(taker, "nestedScopes", children ? "is not an object" : "is missing");
	json_object_foreach(children, child_key, child)
	{
		taker->scope = key;
		if (!hl_starts_with(child_key, HL_MTAG_SCOPE))
			fail(taker, child_key, "does not start with \"" HL_MTAG_SCOPE "\"");
		if (taker->result < 0)
			break;
		struct totals part = take_scope(
			taker, child_key, child,
			hl_threading_add_scope(taker->file->threading, id, child_key + strlen(HL_MTAG_SCOPE)),
			depth + 1);
		totals = (struct totals){ hl_sum(totals.allocated, part.allocated),
			                  hl_sum(totals.freed, part.freed) };
	}
	taker->file->wrong_totals += contradicts(object, "nBytesTotalAllocated", totals.allocated) ||
	                             contradicts(object, "nBytesTotalFreed", totals.freed);
	taker->scope = NULL;
	return totals;
}

/* NULL after a failure. */
static const char *find_root(struct taker *taker, const char *tree_key, json_t *tree)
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
		fail(taker, tree_key, "must be an object with exactly one \"" HL_MTAG_SCOPE "...\"");
	return count == 1 ? found : NULL;
}

static int number_after(const char *text, const char *prefix)
{
	long number = hl_starts_with(text, prefix) ? strtol(text + strlen(prefix), NULL, 10) : 0;

	return number > 0 && number <= INT_MAX ? (int)number : 0;
}

/* Its TID is no thread's, its key has that of the first thread, and its root is named after the pattern. */
static void mark_merged(struct taker *taker, struct hl_thread_group *thread, const char *rule,
                        const char *root_key)
{
	thread->mtag.has_number = true;
	thread->mtag.number = thread->tid;
	thread->tid = number_after(taker->tree, HL_MTAG_TREE);
	thread->rule = (size_t)number_after(rule, HL_MTAG_RULE);
	thread->pattern = hl_intern(&taker->file->threading->names, root_key + strlen(HL_MTAG_SCOPE));
	for (const char *at = thread->name; *at; at++)
		thread->count += *at == ',';
}

/* Each tree is a thread of its own whatever its TID, since chained runs of mtag-postprocess repeat those. */
static void take_tree(struct taker *taker, const char *key, json_t *tree)
{
	struct hl_threading *threading = taker->file->threading;
	const char *root_key = find_root(taker, key, tree);

	if (!root_key)
		return;
	taker->tree = key;
	uint32_t index = hl_threading_add_thread(threading, take_text(taker, tree, "ThreadName"));
	struct hl_thread_group *thread = &threading->threads.items[index];
	thread->tid = take_id(taker, tree, "TID");
	thread->count = 1;
	thread->mtag.node_limit = take_optional(taker, tree, "nMaxTreeNodes");
	thread->mtag.refused_scopes = take_optional(taker, tree, "nPushNodeFailures");
	thread->mtag.lost_frees = take_optional(taker, tree, "nFreeTrackingFailed");
	thread->mtag.vm_size = take_optional(taker, tree, "nVmSizeAtCreation");
	HL_PUSH(thread->ids, index + 1);
	if (json_object_get(tree, "manipulatedByRule"))
		mark_merged(taker, thread, take_text(taker, tree, "manipulatedByRule"), root_key);
	if (thread->tid >= HL_MTAG_FIRST_MADE_UP_TID) {
		thread->mtag.number = thread->pattern ? thread->mtag.number : thread->tid;
		thread->mtag.has_number = true;
		thread->tid = 0;
	}
	take_scope(taker, root_key, json_object_get(tree, root_key), thread->root, 0);
	taker->tree = NULL;
}

int hl_mtag_take(json_t *root, const char *path, struct hl_mtag_file *file, struct hl_error *error)
{
	struct taker taker = { path, file, .error = error };
	struct hl_threading *threading = file->threading = hl_threading_new();
	const char *key;
	json_t *tree;

	file->pid = take_id(&taker, root, "PID");
	threading->mtag.is_there = true;
	threading->mtag.started = hl_intern(&threading->names, take_text(&taker, root, "tmStartProfiling"));
	threading->mtag.taken = hl_intern(&threading->names, take_text(&taker, root, "tmCurrentSnapshot"));
	for (int size = 0; size < HL_MTAG_SIZES; size++)
		threading->mtag.sizes[size] = take_optional(&taker, root, hl_mtag_size_keys[size]);
	json_object_foreach(root, key, tree)
	{
		if (taker.result == 0 && hl_starts_with(key, HL_MTAG_TREE))
			take_tree(&taker, key, tree);
		else if (json_object_get(tree, "ThreadName"))
			fail(&taker, key, "is a tree, so it must start with \"" HL_MTAG_TREE "\"");
	}
	return taker.result;
}
