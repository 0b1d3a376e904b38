/* call_graph.h: the functions of a view's stacks, and who calls whom. Leaked costs are without what is
 * suppressed. However often a function or a call recurs in a stack, it has that stack's costs once. */
#ifndef HL_WRITE_CALL_GRAPH_H
#define HL_WRITE_CALL_GRAPH_H

#include "report/model/site_table.h"
#include "report/model/stacks.h"

struct hl_graph_function {
	struct hl_graph_name {
		const char *name, *file; /* printable; the file may be NULL */
	} key;
	struct hl_frame frame; /* one of its own */
	struct hl_costs self, total;
	size_t last_stack;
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
	bool shorten, has_lines;
	struct hl_strings strings;
	struct hl_set functions, calls;
	uint32_t *function_ids; /* by frame */
};

/* Which functions of a stack count. It gets their ids, outermost first, and sets the others' to 0. */
typedef void hl_graph_choice(void *context, const struct hl_call_graph *graph, uint32_t *ids, size_t count);

struct hl_call_graph hl_call_graph_new(bool shorten, bool has_lines);
/* Works out all costs anew. Functions keep their ids. `choose` may be NULL. */
void hl_call_graph_fill(struct hl_call_graph *graph, const struct hl_stacks *stacks,
                        const struct hl_site_table *table, hl_graph_choice *choose, void *context);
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
