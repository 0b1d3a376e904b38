/* call_graph.h: the functions of the heap's stacks, and who calls whom. Live costs leave out what is
 * suppressed. A function or a call that recurs in a stack gets that stack's costs once. */
#ifndef HL_WRITE_CALL_GRAPH_H
#define HL_WRITE_CALL_GRAPH_H

#include "report/model/view.h"

struct hl_graph_function {
	struct hl_graph_name {
		const char *name, *file; /* printable; the file may be NULL */
	} key;
	struct hl_frame frame; /* any one of the function's frames */
	struct hl_costs self, total;
	size_t last_stack; /* the number of the stack that was added last, so that recursion counts once */
};

struct hl_graph_call {
	struct hl_graph_ends {
		uint32_t caller; /* 0 for a stack's outermost function */
		uint32_t line;   /* in the caller */
		uint32_t callee; /* 0 for the caller's own allocations at that line */
	} key;
	struct hl_costs costs;
	struct hl_costs entering; /* the part for which the callee was not on the stack yet */
	bool is_direct;           /* at least once, no function was left out in between */
	size_t last_stack;
};

struct hl_call_graph {
	const struct hl_view *view;
	bool shorten, has_lines; /* with lines, calls from different lines of a function stay apart */
	struct hl_strings strings;
	struct hl_set functions, calls;
	uint32_t *function_ids; /* by frame */
};

/* Chooses which functions of a stack count. It gets their ids, outermost first, and sets those that do not
 * count to 0. */
typedef void hl_graph_choice(void *context, const struct hl_call_graph *graph, uint32_t *ids, size_t count);

struct hl_call_graph hl_call_graph_new(const struct hl_view *view, bool shorten, bool has_lines);
/* Works out all costs anew. Functions keep their ids. `choose` may be NULL. */
void hl_call_graph_fill(struct hl_call_graph *graph, hl_graph_choice *choose, void *context);
void hl_call_graph_free(struct hl_call_graph *graph);

static inline struct hl_graph_function *hl_graph_function(const struct hl_call_graph *graph, size_t id)
{
	return hl_set_at(&graph->functions, id);
}

static inline struct hl_graph_call *hl_graph_call(const struct hl_call_graph *graph, size_t id)
{
	return hl_set_at(&graph->calls, id);
}

#endif
