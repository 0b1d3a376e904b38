/* The trees of threads and tags, as DOT. They grow to the right, as names and figures are wider than high. */
#include "report/write/graph/graphviz.h"

#include "report/analyse/blame/outline.h"
#include "report/util/escape.h"
#include "report/write/words.h"

#include <string.h>

enum { USUAL_SCOPES = 30, NAME_LETTERS = 40, NAME_LINES = 4 };

struct tag_drawing {
	FILE *out;
	const struct hl_view *view;
	const struct hl_threading *threading;
	struct hl_scope_costs *sums;
	enum hl_cost cost; /* decides colours and widths */
	int64_t whole;     /* what counts as 100%; in a difference, the sum of absolute changes */
};

static const struct measure {
	enum hl_cost cost;
	const char *word, *phrase;
} measures[] = { { HL_COST_HELD_BYTES, "at peak", "held at the peak" },
	         { HL_COST_LIVE_BYTES, "live", "live" },
	         { HL_COST_ALLOCATED_BYTES, "allocated", "allocated" } };

static const struct measure *leading_measure(const struct hl_view *view)
{
	const struct measure *measure = measures;

	while (measure < &measures[HL_COUNT_OF(measures) - 1] && !hl_view_shows(view, measure->cost))
		measure++;
	return measure;
}

/* Long names often differ only at their ends, so they get more lines. */
static void put_name(FILE *out, const char *raw)
{
	char *name = hl_escape_unprintable(*raw ? raw : "(no name)", (size_t)NAME_LINES * NAME_LETTERS);

	for (const char *line = name; *line;) {
		size_t size = strnlen(line, NAME_LETTERS);
		while ((line[size] & 0xc0) == 0x80) /* within a character */
			size++;
		char *part = hl_format("%.*s", (int)size, line);
		hl_dot_put(out, part);
		free(part);
		line += size;
		fputs(*line ? "\\n" : "", out);
	}
	free(name);
}

static void put_count(const struct tag_drawing *drawing, const char *before, int64_t count, const char *noun)
{
	fprintf(drawing->out, "%s%s %s%s", before, hl_view_format(drawing->view, HL_COST_ALLOCS, count).text,
	        noun, hl_plural(count));
}

static void put_bytes(const struct tag_drawing *drawing, const char *word, int64_t total, int64_t self,
                      bool with_share)
{
	fprintf(drawing->out, "%s %s", word,
	        hl_view_format(drawing->view, HL_COST_ALLOCATED_BYTES, total).text);
	if (with_share && total && !drawing->view->comparison)
		fprintf(drawing->out, " (%s)", hl_share(total, drawing->whole).text);
	if (self != total)
		fprintf(drawing->out, ", itself %s",
		        hl_view_format(drawing->view, HL_COST_ALLOCATED_BYTES, self).text);
	fputs("\\l", drawing->out);
}

static void put_size(const struct tag_drawing *drawing, const char *word, int64_t bytes)
{
	put_bytes(drawing, word, bytes, bytes, false);
}

/* A line for each measure that is not 0, up to `lines`. */
static void put_sizes(const struct tag_drawing *drawing, const struct hl_costs *total,
                      const struct hl_costs *self, size_t lines)
{
	for (const struct measure *measure = measures; lines && measure < measures + HL_COUNT_OF(measures);
	     measure++) {
		enum hl_cost cost = measure->cost;
		if (!hl_view_shows(drawing->view, cost) || !total->of[cost])
			continue;
		put_bytes(drawing, measure->word, total->of[cost], self->of[cost], cost == drawing->cost);
		lines--;
	}
}

/* Scope 0 is the process. */
static void put_figures(const struct tag_drawing *drawing, uint32_t id)
{
	const struct hl_scope_costs *costs = &drawing->sums[id];
	const struct hl_scope *scope = id ? hl_threading_scope(drawing->threading, id) : NULL;
	bool has_calls = hl_view_shows(drawing->view, HL_COST_ALLOCS),
	     has_visits = scope && scope->key.parent && !drawing->threading->lacks_visits;

	put_sizes(drawing, &costs->total, scope ? &costs->self : &costs->total, SIZE_MAX);
	if (hl_threading_counts_frees(drawing->threading) && costs->freed_bytes)
		put_bytes(drawing, "freed", costs->freed_bytes,
		          scope ? scope->freed_bytes : costs->freed_bytes, false);
	if (has_calls)
		put_count(drawing, "", costs->total.of[HL_COST_ALLOCS], "call");
	if (has_visits)
		put_count(drawing, has_calls ? ", " : "", scope->visits, "visit");
	if (has_calls || has_visits)
		fputs("\\l", drawing->out);
}

static void put_thread(const struct tag_drawing *drawing, const struct hl_thread_group *thread)
{
	put_name(drawing->out, hl_words_thread(thread));
	if (thread->count > 1)
		fprintf(drawing->out, " (%s threads)", hl_count(thread->count).text);
	else if (thread->tid && !thread->pattern && !drawing->view->comparison)
		fprintf(drawing->out, " (tid %d)", thread->tid);
}

static void write_edge(const struct tag_drawing *drawing, uint32_t parent, char kind, uint32_t id,
                       const struct hl_costs *costs)
{
	fprintf(drawing->out, "s%u%s -> %c%u:w [penwidth=%.1f", parent, parent ? ":e" : "", kind, id,
	        1 + 6 * hl_dot_share(drawing->whole, costs->of[drawing->cost]));
	hl_dot_end_edge(drawing->out, drawing->whole, costs->of[drawing->cost]);
}

static void write_scope(const struct tag_drawing *drawing, uint32_t id)
{
	const struct hl_scope *scope = hl_threading_scope(drawing->threading, id);
	const struct hl_scope_costs *costs = &drawing->sums[id];
	int64_t self = costs->self.of[drawing->cost];

	fprintf(drawing->out, "s%u [label=\"", id);
	if (scope->key.parent)
		put_name(drawing->out, scope->key.name);
	else
		put_thread(drawing, &drawing->threading->threads.items[scope->key.thread]);
	fputs("\\n", drawing->out);
	put_figures(drawing, id);
	fprintf(drawing->out, "\", fontsize=%.0f%s", 11 + 7 * hl_dot_share(drawing->whole, self),
	        scope->key.parent ? "" : ", style=\"filled,bold\"");
	hl_dot_end_node(drawing->out, drawing->whole, self, costs->total.of[drawing->cost]);
	write_edge(drawing, scope->key.parent, 's', id, &costs->total);
}

static void write_rest(const struct tag_drawing *drawing, const struct hl_outline_line *line)
{
	fprintf(drawing->out, "r%u [label=\"%s more %s%s\\n", line->scope, hl_count(line->count).text,
	        line->depth ? "tag" : "thread", hl_plural(line->count));
	put_sizes(drawing, &line->costs, &line->costs, line->depth ? 1 : SIZE_MAX);
	if (line->freed_bytes)
		put_size(drawing, "freed", line->freed_bytes);
	fputs("\", style=\"dashed,rounded\", color=gray45, fontcolor=gray30];\n", drawing->out);
	write_edge(drawing, line->scope, 'r', line->scope, &line->costs);
}

static void write_process(const struct tag_drawing *drawing)
{
	const struct hl_mtag_snapshot *snapshot = &drawing->threading->mtag;

	if (drawing->view->id.pid < 0)
		fprintf(drawing->out, "s0 [label=\"%s\\n",
		        drawing->view->scope == HL_OF_SUM ? "all processes" : "process");
	else
		fprintf(drawing->out, "s0 [label=\"pid %d\\n", drawing->view->id.pid);
	put_figures(drawing, 0);
	if (hl_threading_counts_frees(drawing->threading)) {
		put_size(drawing, "outside the trees", snapshot->sizes[HL_MTAG_UNTRACKED]);
		put_size(drawing, "malloc-tag's own", snapshot->sizes[HL_MTAG_OWN]);
		put_size(drawing, "VmSize", snapshot->sizes[HL_MTAG_VM]);
		put_size(drawing, "VmRSS", snapshot->sizes[HL_MTAG_RSS]);
	}
	fputs("\", style=\"filled,bold\", fillcolor=gray94, color=gray45];\n", drawing->out);
}

static void end_with_title(const struct hl_export *file, const struct tag_drawing *drawing, bool is_cut)
{
	const struct hl_view *view = drawing->view;
	bool is_sum = view->scope == HL_OF_SUM;
	struct hl_string_list lines = { 0 };

	hl_string_list_add(&lines, "Threads and tags%s%s%s", hl_words_estimated(hl_view_is_sampled(view)),
	                   is_sum ? "" : " of ", is_sum ? "" : view->labels.title);
	hl_words_caveats(file->view, file->options, &lines);
	hl_string_list_add(
		&lines,
		"A box has its total with all that is to its right. Its fill shows its own part of what "
		"is %s.%s",
		leading_measure(view)->phrase,
		is_cut ? " A dashed box sums up lighter ones: -n N shows more." : "");
	hl_dot_end(drawing->out, &lines);
}

static struct hl_outline outline_of(const struct hl_view *view, int rows)
{
	return hl_outline_of(
		view->data->threading,
		&(struct hl_outline_query){ .has_tags = true,
	                                    .hides_idle = view->comparison || hl_view_is_filtered(view) ||
	                                                  hl_view_is_moment(view),
	                                    .shows_visits = !view->data->threading->lacks_visits &&
	                                                    !hl_view_is_filtered(view),
	                                    .scopes = rows < 0 ? USUAL_SCOPES : (size_t)rows,
	                                    .lines = SIZE_MAX });
}

static void write_dot(const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	const struct hl_threading *threading = view->data->threading;
	struct tag_drawing drawing = {
		file->out, view, threading, hl_threading_add_up(threading), leading_measure(view)->cost, 0
	};
	struct hl_outline outline = outline_of(view, file->options->text.rows);
	bool is_cut = false;

	for (size_t id = 1; id <= threading->scopes.count; id++)
		drawing.whole = hl_sum(drawing.whole, llabs(drawing.sums[id].self.of[drawing.cost]));
	fputs("digraph heapline {\n"
	      "graph [fontname=Helvetica, fontsize=12, labelloc=t, labeljust=l, pad=0.2, rankdir=LR, "
	      "ranksep=0.6, nodesep=0.14];\n"
	      "node [fontname=Helvetica, fontsize=11, shape=box, style=\"filled,rounded\", "
	      "margin=\"0.14,0.07\"];\n"
	      "edge [arrowhead=none];\n",
	      file->out);
	write_process(&drawing);
	for (size_t i = 0; i < outline.count; i++) {
		const struct hl_outline_line *line = &outline.items[i];
		if (line->kind == HL_OUTLINE_SCOPE)
			write_scope(&drawing, line->scope);
		else if (line->kind == HL_OUTLINE_REST)
			write_rest(&drawing, line);
		is_cut |= line->kind == HL_OUTLINE_REST;
	}
	end_with_title(file, &drawing, is_cut);
	free(outline.items);
	free(drawing.sums);
}

int hl_write_tag_graph(const struct hl_export *file)
{
	return hl_graphviz_write(file, write_dot);
}
