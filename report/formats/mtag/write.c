#include "report/formats/mtag/write.h"

#include "report/util/emitter.h"
#include "report/util/escape.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { INDENT = 4 };

struct mtag_node {
	int64_t freed, calls[HL_MTAG_CALLS]; /* outside inner scopes, like `allocated` */
	int64_t allocated, total_allocated, total_freed;
	int64_t levels, nodes; /* of the subtree, this scope included */
};

/* The numbers that name a thread's tree. malloc-tag's tools refuse two trees with one TID, which merged
 * trees, sums of processes and reused thread ids would all give. */
struct tree_numbers {
	bool is_written;
	int64_t key, tid;
};

struct mtag_writer {
	struct hl_emitter *out;
	const struct hl_view *view;
	const struct hl_threading *threading;
	struct hl_scope_costs *costs; /* by scope id */
	struct mtag_node *nodes;      /* by scope id */
	int64_t whole;          /* the bytes that weigh 100%; in a difference, the sum of absolute changes */
	struct hl_strings keys; /* "PARENT_ID KEY" for each scope written so far */
};

/* malloc-tag has no figure for what is live: a reader takes allocated less freed. Blocks whose allocation was
 * not counted (inherited by fork, or any block at the peak) are therefore given as allocated. */
static struct mtag_node node_of_profile(const struct hl_view *view, const struct hl_costs *costs)
{
	int64_t bytes = costs->of[HL_COST_ALLOCATED_BYTES], calls = costs->of[HL_COST_ALLOCS];
	int64_t live_bytes = costs->of[HL_COST_LIVE_BYTES], live_blocks = costs->of[HL_COST_LIVE_BLOCKS];

	if (!hl_sites_know(hl_view_heap(view), HL_COST_ALLOCATED_BYTES)) {
		bytes = live_bytes;
		calls = live_blocks;
	} else if (!view->comparison) {
		bytes = MAX(bytes, live_bytes);
		calls = MAX(calls, live_blocks);
	}
	return (struct mtag_node){
		.allocated = bytes,
		.freed = hl_sum(bytes, -live_bytes),
		.calls = { [HL_MTAG_MALLOC] = calls, [HL_MTAG_FREE] = hl_sum(calls, -live_blocks) },
	};
}

static void fill_nodes(struct mtag_writer *writer)
{
	const struct hl_threading *threading = writer->threading;

	for (size_t id = 1; id <= threading->scopes.count; id++) {
		const struct hl_costs *costs = &writer->costs[id].self;
		const struct hl_scope *scope = hl_threading_scope(threading, id);
		if (hl_threading_counts_frees(threading)) {
			writer->nodes[id].allocated = costs->of[HL_COST_ALLOCATED_BYTES];
			writer->nodes[id].freed = scope->freed_bytes;
			memcpy(writer->nodes[id].calls, scope->mtag_calls, sizeof scope->mtag_calls);
		} else {
			writer->nodes[id] = node_of_profile(writer->view, costs);
		}
		writer->whole = hl_sum(writer->whole, llabs(writer->nodes[id].allocated));
	}
	for (size_t id = threading->scopes.count; id; id--) {
		struct mtag_node *node = &writer->nodes[id],
				 *parent = &writer->nodes[hl_threading_scope(threading, id)->key.parent];
		node->total_allocated = hl_sum(node->total_allocated, node->allocated);
		node->total_freed = hl_sum(node->total_freed, node->freed);
		node->levels++;
		node->nodes++;
		parent->total_allocated = hl_sum(parent->total_allocated, node->total_allocated);
		parent->total_freed = hl_sum(parent->total_freed, node->total_freed);
		parent->levels = MAX(parent->levels, node->levels);
		parent->nodes += node->nodes;
	}
}

/* With two decimals, or one if the second is 0. */
static void write_weight(struct mtag_writer *writer, int64_t allocated)
{
	char text[32];
	int length =
		snprintf(text, sizeof text, "%.2f", 100 * (double)allocated / (double)MAX(writer->whole, 1));

	hl_emit_number(writer->out, "nWeightPercentage", "%.*s", length - (text[length - 1] == '0'), text);
}

/* A byte that is not UTF-8 is written as \xNN, which can make the name equal to a sibling's. The key then
 * gets the scope's id appended. To be freed. */
static char *unique_key(struct mtag_writer *writer, uint32_t id, const char *name)
{
	char *valid = hl_escape_invalid(name), *key = hl_format(HL_MTAG_SCOPE "%s", valid);

	free(valid);
	for (size_t known = writer->keys.copies.count;; hl_append(&key, " (%u)", id)) {
		uint32_t parent = hl_threading_scope(writer->threading, id)->key.parent;
		hl_intern_and_free(&writer->keys, hl_format("%u %s", parent, key));
		if (writer->keys.copies.count > known)
			return key;
	}
}

static void write_scope(struct mtag_writer *writer, uint32_t id, const char *name)
{
	const struct hl_threading *threading = writer->threading;
	const struct mtag_node *node = &writer->nodes[id];
	char *key = hl_threading_scope(threading, id)->key.parent ? unique_key(writer, id, name)
	                                                          : hl_format(HL_MTAG_SCOPE "%s", name);

	hl_emit_object(writer->out, key);
	free(key);
	hl_emit_int(writer->out, "nBytesTotalAllocated", node->total_allocated);
	hl_emit_int(writer->out, "nBytesTotalFreed", node->total_freed);
	hl_emit_int(writer->out, "nBytesSelfAllocated", node->allocated);
	hl_emit_int(writer->out, "nBytesSelfFreed", node->freed);
	hl_emit_int(writer->out, "nTimesEnteredAndExited",
	            threading->lacks_visits ? 0 : hl_threading_scope(threading, id)->visits);
	write_weight(writer, node->total_allocated);
	for (int call = 0; call < HL_MTAG_CALLS; call++)
		hl_emit_int(writer->out, hl_mtag_call_keys[call], node->calls[call]);
	hl_emit_object(writer->out, "nestedScopes");
	for (uint32_t child = writer->costs[id].first_child; child; child = writer->costs[child].next_sibling)
		write_scope(writer, child, hl_threading_scope(threading, child)->key.name);
	hl_emit_end_object(writer->out);
	hl_emit_end_object(writer->out);
}

static void write_tree(struct mtag_writer *writer, const struct hl_thread_group *thread,
                       struct tree_numbers numbers)
{
	const struct mtag_node *root = &writer->nodes[thread->root];
	const char *name = thread->name ? thread->name : "(no thread)";

	hl_emit_object(writer->out, hl_phrase(HL_MTAG_TREE "%" PRId64, numbers.key).text);
	hl_emit_int(writer->out, "TID", numbers.tid);
	hl_emit_string(writer->out, "ThreadName", name);
	hl_emit_int(writer->out, "nTreeLevels", root->levels);
	hl_emit_int(writer->out, "nTreeNodesInUse", root->nodes);
	hl_emit_int(writer->out, "nMaxTreeNodes",
	            thread->mtag.node_limit ? thread->mtag.node_limit : root->nodes);
	hl_emit_int(writer->out, "nPushNodeFailures", thread->mtag.refused_scopes);
	hl_emit_int(writer->out, "nFreeTrackingFailed", thread->mtag.lost_frees);
	hl_emit_int(writer->out, "nVmSizeAtCreation", thread->mtag.vm_size);
	if (thread->pattern)
		hl_emit_string_and_free(
			writer->out, "manipulatedByRule",
			hl_format(HL_MTAG_RULE "%zu: aggregate threads %s", thread->rule, thread->pattern));
	write_scope(writer, thread->root, thread->pattern ? thread->pattern : name);
	hl_emit_end_object(writer->out);
}

struct number_pool {
	struct hl_set used;
	int64_t next_low, next_made_up; /* where to look for a free rule number, and for a free made-up TID */
};

/* Returns `wanted`, or -1 if that number is negative or in use. */
static int64_t reserve(struct number_pool *pool, int64_t wanted)
{
	return wanted >= 0 && hl_set_add_new(&pool->used, &wanted) ? wanted : -1;
}

static int64_t reserve_or_replace(struct number_pool *pool, int64_t wanted, int64_t *next)
{
	while (reserve(pool, wanted) < 0)
		wanted = (*next)++;
	return wanted;
}

/* By the index of the thread. No key or TID is there twice. To be freed. */
static struct tree_numbers *number_trees(const struct mtag_writer *writer)
{
	const struct hl_thread_group *threads = writer->threading->threads.items;
	size_t count = writer->threading->threads.count;
	struct tree_numbers *numbers = hl_alloc(count, sizeof *numbers);
	struct number_pool keys = { HL_SET(int64_t, int64_t), 0, HL_MTAG_FIRST_MADE_UP_TID }, tids = keys;

	/* Threads that already have a number choose first, and merged threads next. */
	for (size_t i = 0; i < count; i++) {
		const struct hl_thread_group *thread = &threads[i];
		const struct hl_scope_costs *root = &writer->costs[thread->root];
		int64_t key = thread->tid ? thread->tid : -1;
		int64_t tid = thread->mtag.has_number ? thread->mtag.number : thread->pattern ? -1 : key;
		if (thread->count || root->first_child || root->freed_bytes ||
		    !hl_costs_are_zero(&root->total))
			numbers[i] = (struct tree_numbers){ true, reserve(&keys, key), reserve(&tids, tid) };
	}
	for (size_t i = 0; i < count; i++)
		if (numbers[i].tid < 0 && threads[i].pattern)
			numbers[i].tid = reserve_or_replace(&tids, (int64_t)threads[i].rule, &tids.next_low);
	for (size_t i = 0; i < count; i++) {
		if (numbers[i].tid < 0)
			numbers[i].tid = reserve_or_replace(&tids, -1, &tids.next_made_up);
		if (numbers[i].key < 0)
			numbers[i].key = reserve_or_replace(&keys, threads[i].pattern ? -1 : numbers[i].tid,
			                                    &keys.next_made_up);
	}
	hl_set_clear(&keys.used);
	hl_set_clear(&tids.used);
	return numbers;
}

/* Returns the bytes that were allocated and not freed. */
static int64_t write_trees(struct mtag_writer *writer)
{
	const struct hl_threading *threading = writer->threading;
	struct tree_numbers *numbers = number_trees(writer);
	int64_t net = 0;

	for (size_t i = 0; i < threading->threads.count; i++) {
		const struct mtag_node *root = &writer->nodes[threading->threads.items[i].root];
		int64_t own = hl_sum(root->total_allocated, -root->total_freed);
		if (numbers[i].is_written)
			write_tree(writer, &threading->threads.items[i], numbers[i]);
		net = hl_sum(net, writer->view->comparison ? own : MAX(own, 0));
	}
	free(numbers);
	return net;
}

/* A sum of processes has no start, and gets an empty text. */
static void write_time(struct mtag_writer *writer, const char *key, const char *imported, uint64_t elapsed_ns)
{
	uint64_t start_ns = writer->view->start_unix_ns;
	struct hl_figure date = hl_date(start_ns ? start_ns + elapsed_ns : 0, "%F @ %T %Z");

	hl_emit_string(writer->out, key, imported ? imported : date.text);
}

int hl_write_mtag(const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	const struct hl_threading *threading = view->data->threading;
	struct hl_emitter out = { file->out, INDENT, .keeps_utf8 = true, .escapes_keys = true };
	struct mtag_writer writer = { &out, view, threading, hl_threading_add_up(threading),
		                      .nodes = hl_alloc(threading->scopes.count + 1, sizeof *writer.nodes) };
	struct hl_mtag_snapshot snapshot = threading->mtag;
	bool is_end = !hl_view_is_moment(view) || view->at.is_end;

	if (!snapshot.is_there && is_end &&
	    !hl_view_figure(view, HL_FIGURE_VMRSS, &snapshot.sizes[HL_MTAG_RSS]))
		snapshot.sizes[HL_MTAG_RSS] = 0;
	if (!view->comparison)
		snapshot.sizes[HL_MTAG_RSS] = MAX(snapshot.sizes[HL_MTAG_RSS], 0);
	fill_nodes(&writer);
	hl_emit_object(&out, NULL);
	hl_emit_int(&out, "PID", MAX(view->id.pid, 0));
	write_time(&writer, "tmStartProfiling", snapshot.started, 0);
	write_time(&writer, "tmCurrentSnapshot", snapshot.taken,
	           is_end ? view->elapsed_ns : view->at.time_ns);

	int64_t net = write_trees(&writer);
	for (int size = 0; size < HL_MTAG_SIZES; size++)
		hl_emit_int(&out, hl_mtag_size_keys[size], snapshot.sizes[size]);
	hl_emit_int(&out, "nTotalNetTrackedBytes", net);
	hl_emit_end_object(&out);
	hl_strings_free(&writer.keys);
	free(writer.nodes);
	free(writer.costs);
	return 0;
}

int hl_check_mtag(const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	const struct hl_threading *threading = view->data->threading;

	if (threading->mtag.is_there && threading->has_other_sources)
		return HL_FAIL(
			file->error, -EINVAL,
			"--mtag cannot mix malloc-tag's files with others: they count frees differently");
	if (view->comparison)
		hl_string_list_add(file->remarks, "the figures in %s are %s, and may be negative", file->kind,
		                   view->labels.difference);
	if (!hl_sites_know(hl_view_heap(view), HL_COST_ALLOCATED_BYTES))
		hl_string_list_add(file->remarks,
		                   "%s gives what is held as allocated, and nothing as freed: the rest is "
		                   "not known here",
		                   file->kind);
	if (threading->lacks_visits && hl_threading_has_tags(threading))
		hl_string_list_add(file->remarks, "%s has 0 for the visits of tags, which are not known here",
		                   file->kind);
	return 0;
}
