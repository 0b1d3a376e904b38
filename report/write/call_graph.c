#include "report/write/call_graph.h"

#include "report/util/escape.h"
#include "report/util/progress.h"
#include "report/write/callers.h"
#include "report/write/labels.h"

/* The stack that is being added. */
struct path {
	HL_ARRAY(uint32_t) frames;    /* innermost first */
	HL_ARRAY(uint32_t) functions; /* outermost first */
};

struct hl_call_graph hl_call_graph_new(const struct hl_view *view, bool shorten, bool has_lines)
{
	return (struct hl_call_graph){ view,
		                       shorten,
		                       has_lines,
		                       .functions = HL_SET(struct hl_graph_name, struct hl_graph_function),
		                       .calls = HL_SET(struct hl_graph_ends, struct hl_graph_call),
		                       .function_ids =
		                               hl_alloc(view->stacks->frames.count + 1, sizeof(uint32_t)) };
}

void hl_call_graph_free(struct hl_call_graph *graph)
{
	hl_set_clear(&graph->calls);
	hl_set_clear(&graph->functions);
	hl_strings_free(&graph->strings);
	free(graph->function_ids);
}

static const char *printable(struct hl_call_graph *graph, const char *raw)
{
	return raw ? hl_intern_and_free(&graph->strings, hl_escape_unprintable(raw, SIZE_MAX)) : NULL;
}

static uint32_t function_of(struct hl_call_graph *graph, uint32_t frame_id)
{
	uint32_t *id = &graph->function_ids[frame_id];

	if (!*id) {
		const struct hl_frame *frame = hl_stacks_frame(graph->view->stacks, frame_id);
		char *name = hl_function_name(frame, graph->shorten);
		*id = hl_set_add(&graph->functions, &(struct hl_graph_name){ printable(graph, name),
		                                                             printable(graph, frame->file) });
		hl_graph_function(graph, *id)->frame = *frame;
		free(name);
	}
	return *id;
}

static void list_path(struct hl_call_graph *graph, struct hl_stack_memo *callers, uint32_t node,
                      struct path *path)
{
	path->frames.count = path->functions.count = 0;
	for (; node; node = hl_callers_next(callers, node))
		HL_PUSH(path->frames, hl_stacks_node(graph->view->stacks, node)->frame);
	for (size_t i = path->frames.count; i--;)
		HL_PUSH(path->functions, function_of(graph, path->frames.items[i]));
}

/* `stack` numbers the stack that is being added, from 1. */
static struct hl_graph_call *add_call(struct hl_call_graph *graph, struct hl_graph_ends ends,
                                      const struct hl_costs *costs, size_t stack)
{
	struct hl_graph_call *call = hl_set_entry(&graph->calls, &ends);

	if (call->last_stack != stack)
		hl_costs_add(&call->costs, costs);
	call->last_stack = stack;
	return call;
}

static void add_path(struct hl_call_graph *graph, const struct path *path, const struct hl_costs *costs,
                     size_t stack)
{
	struct hl_graph_ends ends = { 0 };

	for (size_t i = 0; i < path->functions.count; i++) {
		ends.callee = path->functions.items[i];
		if (!ends.callee)
			continue;
		struct hl_graph_call *call = add_call(graph, ends, costs, stack);
		struct hl_graph_function *function = hl_graph_function(graph, ends.callee);
		call->is_direct |= !i || path->functions.items[i - 1];
		if (function->last_stack != stack) {
			hl_costs_add(&call->entering, costs);
			hl_costs_add(&function->total, costs);
		}
		function->last_stack = stack;
		ends = (struct hl_graph_ends){ .caller = ends.callee };
		if (graph->has_lines)
			ends.line = hl_line_to_export(hl_stacks_frame(
				graph->view->stacks, path->frames.items[path->frames.count - 1 - i]));
	}
	if (!ends.caller)
		return;
	add_call(graph, ends, costs, stack);
	hl_costs_add(&hl_graph_function(graph, ends.caller)->self, costs);
}

void hl_call_graph_fill(struct hl_call_graph *graph, hl_graph_choice *choose, void *context)
{
	const struct hl_stacks *stacks = graph->view->stacks;
	const struct hl_site_table *table = hl_view_heap(graph->view);
	struct hl_stack_memo callers = hl_callers_new(stacks);
	struct path path = { 0 };

	hl_set_clear(&graph->calls);
	for (size_t id = 1; id <= graph->functions.count; id++) {
		struct hl_graph_function *function = hl_graph_function(graph, id);
		*function = (struct hl_graph_function){ function->key, .frame = function->frame };
	}
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		struct hl_costs costs = hl_sites_net_costs(table, site);
		list_path(graph, &callers, hl_stacks_without_skipped(stacks, site->node), &path);
		if (choose)
			choose(context, graph, path.functions.items, path.functions.count);
		add_path(graph, &path, &costs, i + 1);
		hl_progress("Finding calls", i, table->sites.count);
	}
	free(path.functions.items);
	free(path.frames.items);
	hl_stack_memo_free(&callers);
}
