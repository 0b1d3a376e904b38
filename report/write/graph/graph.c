/* The call graph, as DOT. It keeps the costliest functions outside the runtime, and the heaviest calls. */
#include "report/write/graph/graphviz.h"

#include "report/analyse/blame/runtime.h"
#include "report/write/call_graph.h"
#include "report/write/labels.h"
#include "report/write/words.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_FUNCTIONS = 40, MOST_CALLS = 80, LEAST_PER_MILLE = 5, NAME_COLUMNS = 48 };

struct function_facts {
	bool is_known, is_runtime, is_kept, has_caller;
	int64_t weight;
};

struct graph_drawing {
	FILE *out;
	const struct hl_view *view;
	enum hl_cost cost;
	struct hl_call_graph graph;
	struct function_facts *facts; /* by id */
	bool has_chosen;
	int64_t whole; /* what counts as 100%; in a difference, the sum of absolute changes */
	size_t dropped_functions, dropped_calls;
};

/* Drops the runtime's functions, except the innermost one of a stack that has no others. On the second pass
 * it also drops the functions that are not kept. */
static void choose(void *context, const struct hl_call_graph *graph, uint32_t *ids, size_t count)
{
	const struct graph_drawing *drawing = context;
	bool has_own = false;

	for (size_t i = 0; i < count; i++) {
		struct function_facts *facts = &drawing->facts[ids[i]];
		if (!facts->is_known)
			facts->is_runtime = hl_frame_is_runtime(&hl_graph_function(graph, ids[i])->frame);
		facts->is_known = true;
		has_own |= !facts->is_runtime;
		if ((facts->is_runtime && (has_own || i + 1 < count)) ||
		    (drawing->has_chosen && !facts->is_kept))
			ids[i] = 0;
	}
}

/* Marks the heaviest unmarked functions as kept, until `most` are. Returns the new number kept. */
static size_t keep_by(struct graph_drawing *drawing, bool by_self, size_t kept, size_t most)
{
	HL_ARRAY(struct hl_weighted) ranking = { 0 };

	for (uint32_t id = 1; id <= drawing->graph.functions.count; id++) {
		int64_t weight =
			by_self ? llabs(hl_graph_function(&drawing->graph, id)->self.of[drawing->cost])
				: drawing->facts[id].weight;
		if (!drawing->facts[id].is_kept && weight &&
		    (double)weight * 1000 >= (double)drawing->whole * LEAST_PER_MILLE)
			HL_PUSH(ranking, { id, weight });
	}
	HL_SORT(ranking, hl_heaviest_first);
	for (size_t i = 0; i < ranking.count && kept < most; i++, kept++)
		drawing->facts[ranking.items[i].id].is_kept = true;
	free(ranking.items);
	return kept;
}

/* Up to half of the room goes to the functions that allocate most themselves, and the rest by weight. A
 * weight sums the absolute costs of a function's calls, so in a difference it stays even if they cancel
 * out. */
static void keep_costliest(struct graph_drawing *drawing)
{
	const struct hl_call_graph *graph = &drawing->graph;

	for (size_t id = 1; id <= graph->calls.count; id++) {
		const struct hl_graph_call *call = hl_graph_call(graph, id);
		int64_t *weight = &drawing->facts[call->key.caller].weight;
		*weight = hl_sum(*weight,
		                 llabs((call->key.callee ? call->entering : call->costs).of[drawing->cost]));
	}
	for (uint32_t id = 1; id <= graph->functions.count; id++) {
		const struct hl_graph_function *function = hl_graph_function(graph, id);
		int64_t *weight = &drawing->facts[id].weight;
		*weight = MAX(*weight, llabs(function->total.of[drawing->cost]));
		drawing->whole = hl_sum(drawing->whole, llabs(function->self.of[drawing->cost]));
		drawing->dropped_functions += *weight > 0;
	}
	drawing->dropped_functions -=
		keep_by(drawing, false, keep_by(drawing, true, 0, MOST_FUNCTIONS / 2), MOST_FUNCTIONS);
	drawing->has_chosen = true;
}

static void put_cost(const struct graph_drawing *drawing, int64_t cost)
{
	fputs(hl_view_format(drawing->view, drawing->cost, cost).text, drawing->out);
	if (!drawing->view->comparison)
		fprintf(drawing->out, " (%s)", hl_share(cost, drawing->whole).text);
}

static void write_function(const struct graph_drawing *drawing, uint32_t id)
{
	const struct hl_graph_function *function = hl_graph_function(&drawing->graph, id);
	int64_t self = function->self.of[drawing->cost], total = function->total.of[drawing->cost];
	struct hl_frame frame = function->frame;
	FILE *out = drawing->out;

	frame.line = 0;
	struct hl_label label = hl_label_of(&frame, drawing->graph.shorten);
	if (drawing->graph.shorten)
		hl_label_fit(&label, NAME_COLUMNS);
	fprintf(out, "f%u [label=\"", id);
	hl_dot_put(out, label.name);
	fputs("\\n", out);
	if (*label.where) {
		label.where[strlen(label.where) - 1] = '\0';
		hl_dot_put(out, label.where + strlen(" ("));
		fputs("\\n", out);
	}
	put_cost(drawing, total);
	if (self && self != total)
		fprintf(out, "\\nitself %s", hl_view_format(drawing->view, drawing->cost, self).text);
	fputs("\", tooltip=\"", out);
	hl_dot_put_tooltip(out, function->key.name);
	fprintf(out, "\", fontsize=%.0f", 11 + 13 * hl_dot_share(drawing->whole, self));
	hl_dot_end_node(out, drawing->whole, self, total);
	hl_label_free(&label);
}

static void write_call(const struct graph_drawing *drawing, const struct hl_graph_call *call)
{
	int64_t cost = call->costs.of[drawing->cost];
	double share = hl_dot_share(drawing->whole, cost);

	fprintf(drawing->out, "f%u -> f%u [label=\" %s\", penwidth=%.1f, weight=%.0f%s", call->key.caller,
	        call->key.callee, hl_view_format(drawing->view, drawing->cost, cost).text, 1 + 5 * share,
	        1 + 50 * share, call->is_direct ? "" : ", style=dashed");
	hl_dot_end_edge(drawing->out, drawing->whole, cost);
}

/* Writes the heaviest calls. Even past MOST_CALLS, a function gets its heaviest caller. */
static void write_calls(struct graph_drawing *drawing)
{
	HL_ARRAY(struct hl_weighted) ranking = { 0 };

	for (uint32_t id = 1; id <= drawing->graph.calls.count; id++) {
		const struct hl_graph_call *call = hl_graph_call(&drawing->graph, id);
		if (call->key.caller && call->key.callee && call->costs.of[drawing->cost])
			HL_PUSH(ranking, { id, llabs(call->costs.of[drawing->cost]) });
	}
	HL_SORT(ranking, hl_heaviest_first);
	for (size_t i = 0; i < ranking.count; i++) {
		const struct hl_graph_call *call = hl_graph_call(&drawing->graph, ranking.items[i].id);
		struct function_facts *callee = &drawing->facts[call->key.callee];
		if (callee->has_caller &&
		    (i >= MOST_CALLS ||
		     hl_dot_share(drawing->whole, ranking.items[i].weight) * 1000 < LEAST_PER_MILLE)) {
			drawing->dropped_calls++;
			continue;
		}
		callee->has_caller |= call->key.caller != call->key.callee;
		write_call(drawing, call);
	}
	free(ranking.items);
}

static void end_with_title(const struct hl_export *file, const struct graph_drawing *drawing)
{
	struct hl_string_list lines = { 0 };

	HL_PUSH(lines, hl_words_heading(drawing->view, drawing->cost));
	if (drawing->view->scope != HL_OF_SUM)
		hl_string_list_add(&lines, "%s", drawing->view->labels.title);
	hl_words_caveats(file->view, file->options, &lines);
	if (drawing->dropped_functions)
		hl_string_list_add(&lines, "Left out for room: %zu function%s.", drawing->dropped_functions,
		                   hl_plural((int64_t)drawing->dropped_functions));
	if (drawing->dropped_calls)
		hl_string_list_add(&lines, "Left out for room: %zu call%s between those shown.",
		                   drawing->dropped_calls, hl_plural((int64_t)drawing->dropped_calls));
	hl_string_list_add(
		&lines,
		"Functions of the runtime, and those left out, count for their callers. A dashed call "
		"passes through some.");
	hl_dot_end(drawing->out, &lines);
}

static void write_dot(const struct hl_export *file)
{
	struct graph_drawing drawing = { file->out, file->view, file->cost,
		                         .graph = hl_call_graph_new(
						 file->view, file->options->text.shorten_templates, false) };

	drawing.facts = hl_alloc(file->view->stacks->frames.count + 1, sizeof *drawing.facts);
	hl_call_graph_fill(&drawing.graph, choose, &drawing);
	keep_costliest(&drawing);
	hl_call_graph_fill(&drawing.graph, choose, &drawing);
	fputs("digraph heapline {\n"
	      "graph [fontname=Helvetica, fontsize=12, labelloc=t, labeljust=l, pad=0.2, ranksep=0.3];\n"
	      "node [fontname=Helvetica, shape=box, style=\"filled,rounded\", margin=\"0.14,0.07\"];\n"
	      "edge [fontname=Helvetica, fontsize=10];\n",
	      file->out);
	for (uint32_t id = 1; id <= drawing.graph.functions.count; id++)
		if (drawing.facts[id].is_kept)
			write_function(&drawing, id);
	write_calls(&drawing);
	end_with_title(file, &drawing);
	free(drawing.facts);
	hl_call_graph_free(&drawing.graph);
}

int hl_write_graph(const struct hl_export *file)
{
	return hl_graphviz_write(file, write_dot);
}
