/* The tables of --threads and --tags. */
#include "report/write/text/text.h"

#include "report/analyse/blame/outline.h"

#include <string.h>
#include <sys/param.h>

enum {
	FEWEST_LINES = 12,
	CLOSING_LINES = 4,
	STACK_USAGE_LINES = 18,
	LEAST_NAME_WIDTH = 18,
	DEEPEST_INDENT = 12
};
enum column { LIVE, PEAK, ALLOCATED, FREED, CALLS, COUNT, COLUMNS }; /* COUNT is of threads or visits */

static const enum hl_cost column_costs[] = { HL_COST_LIVE_BYTES, HL_COST_HELD_BYTES, HL_COST_ALLOCATED_BYTES,
	                                     HL_COST_ALLOCATED_BYTES, HL_COST_ALLOCS };

struct thread_table {
	struct hl_printer *out;
	const struct hl_view *view;
	const struct hl_threading *threading;
	bool has_tags;
	struct hl_outline outline;
	int widths[COLUMNS]; /* 0 for a column that is not shown */
	char *dropped;       /* the headings of the columns that do not fit */
};

static const char *heading_of(const struct thread_table *table, enum column column)
{
	static const char *const headings[] = { "live", "at peak", "allocated", "freed", "calls", "threads" };

	return column == COUNT && table->has_tags ? "visits" : headings[column];
}

static const struct hl_thread_group *thread_of(const struct thread_table *table, uint32_t scope)
{
	return &table->threading->threads.items[hl_threading_scope(table->threading, scope)->key.thread];
}

static bool is_known(const struct thread_table *table, enum column column)
{
	if (column == COUNT)
		return !table->has_tags || !table->threading->lacks_visits;
	if (column == FREED)
		return hl_threading_counts_frees(table->threading);
	return hl_view_shows(table->view, column_costs[column]);
}

static struct hl_figure cell_of(const struct thread_table *table, const struct hl_outline_line *line,
                                enum column column)
{
	if (column != COUNT)
		return hl_view_format(table->view, column_costs[column],
		                      column == FREED ? line->freed_bytes
		                                      : line->costs.of[column_costs[column]]);
	if (line->kind != HL_OUTLINE_SCOPE ||
	    (table->has_tags ? !line->depth : !thread_of(table, line->scope)->name))
		return (struct hl_figure){ "" };
	if (!table->has_tags)
		return hl_count(thread_of(table, line->scope)->count);
	return hl_view_format(table->view, HL_COST_ALLOCS,
	                      hl_threading_scope(table->threading, line->scope)->visits);
}

static void lay_out(struct thread_table *table)
{
	size_t used = LEAST_NAME_WIDTH;

	table->dropped = hl_copy("");
	for (int column = 0; column < COLUMNS; column++) {
		size_t width = strlen(heading_of(table, column));
		if (!is_known(table, column))
			continue;
		for (size_t i = 0; i < table->outline.count; i++)
			width = MAX(width, strlen(cell_of(table, &table->outline.items[i], column).text));
		bool is_first = used == LEAST_NAME_WIDTH;
		used += 2 + width;
		if (is_first || used <= table->out->terminal.width)
			table->widths[column] = (int)width;
		else
			hl_append(&table->dropped, "%s%s", *table->dropped ? ", " : "",
			          heading_of(table, column));
	}
}

/* `line` is NULL for the headings. */
static void put_cells(const struct thread_table *table, const struct hl_outline_line *line)
{
	enum hl_style style = line && line->kind == HL_OUTLINE_SCOPE ? HL_PLAIN : HL_FAINT;

	for (int column = 0; column < COLUMNS; column++)
		if (table->widths[column])
			hl_print_put(table->out, style, "  %*s", table->widths[column],
			             line ? cell_of(table, line, column).text : heading_of(table, column));
	hl_print_put(table->out, HL_PLAIN, "  ");
}

/* Past some depth, a number stands for the indent. */
static void put_indent(struct hl_printer *out, uint32_t depth)
{
	size_t deepest = MIN(hl_printer_room(out) / 6, (size_t)DEEPEST_INDENT);

	hl_print_put(out, HL_PLAIN, "%*s", 2 * (int)MIN(depth, deepest), "");
	if (depth > deepest)
		hl_print_put(out, HL_FAINT, "%u> ", depth);
}

static void write_thread_name(const struct thread_table *table, const struct hl_thread_group *thread)
{
	struct hl_figure detail = { "" };

	if (table->has_tags && thread->count > 1)
		detail = hl_phrase(" (%s threads)", hl_count(thread->count).text);
	else if (thread->pattern)
		detail = hl_phrase(" (merged)");
	else if (thread->tid && thread->count == 1 && table->view->comparison != HL_COMPARES_RUNS)
		detail = hl_phrase(" (tid %d)", thread->tid);
	hl_print_cut(table->out, HL_STRONG, "%s%s", hl_words_thread(thread), detail.text);
}

static void write_line(const struct thread_table *table, const struct hl_outline_line *line)
{
	struct hl_printer *out = table->out;

	put_cells(table, line);
	put_indent(out, line->depth);
	if (line->kind == HL_OUTLINE_SELF)
		hl_print_cut(out, HL_FAINT, "(self)");
	else if (line->kind == HL_OUTLINE_REST)
		hl_print_cut(out, HL_FAINT, "(%s more%s%s)", hl_count(line->count).text,
		             line->depth ? " tag" : "", line->depth ? hl_plural(line->count) : "");
	else if (line->depth)
		hl_print_cut(out, HL_PLAIN, "%s",
		             hl_threading_scope(table->threading, line->scope)->key.name);
	else
		write_thread_name(table, thread_of(table, line->scope));
}

static void write_top_line(const struct thread_table *table, const struct hl_top_line *top)
{
	const char *words = top->cost == HL_COST_ALLOCATED_BYTES ? "allocated"
	                    : top->cost == HL_COST_LIVE_BYTES || hl_view_is_moment(table->view)
	                            ? "live"
	                            : "at the peak";

	if (!top->value)
		return;
	hl_print_put(table->out, HL_FAINT, "      top: %s %s",
	             hl_view_format(table->view, top->cost, top->value).text, words);
	hl_text_write_frame(table->out, &top->frame);
}

static void write_legend(const struct thread_table *table)
{
	struct hl_printer *out = table->out;
	bool is_cut = false;

	if (table->has_tags)
		hl_print_draft(out, "A line has a tag's total; (self) is its part outside inner tags. ");
	for (size_t i = 0; i < table->outline.count; i++)
		is_cut |= table->outline.items[i].kind == HL_OUTLINE_REST;
	if (table->widths[PEAK])
		hl_print_draft(out, "At peak is what it held at %s peak. ",
		               table->view->scope == HL_OF_SUM ? "each process's" : "the process's");
	hl_print_draft(out, "%s",
	               is_known(table, FREED)
	                       ? "Freed counts where free was called, so it may exceed allocated."
	                       : "A block counts where it was allocated, whoever frees it.");
	if (is_cut)
		hl_print_draft(out, " -n N shows more.");
	if (*table->dropped)
		hl_print_draft(out, " No room for: %s.", table->dropped);
	hl_print_put(out, HL_PLAIN, "  ");
	hl_print_wrap_draft(out, NULL, HL_FAINT);
}

static struct hl_outline_query query_for(const struct thread_table *table)
{
	const struct hl_printer *out = table->out;
	const struct hl_text_options *options = &out->options->text;
	const struct hl_view *view = table->view;
	size_t left = HL_TEXT_LINES - MIN(out->lines + 3 + CLOSING_LINES, (size_t)HL_TEXT_LINES);

	/* A thread takes two lines. Room is kept for the stack usage, and half of the rest for --tags. */
	if (!table->has_tags)
		left = (left - MIN(left, view->data->stack_usage.count ? STACK_USAGE_LINES : 0U)) /
		       (options->tags ? 4 : 2);
	return (struct hl_outline_query){
		.has_tags = table->has_tags,
		.hides_idle = view->comparison || hl_view_is_filtered(view) || hl_view_is_moment(view),
		.shows_visits =
			table->has_tags && !table->threading->lacks_visits && !hl_view_is_filtered(view),
		.scopes = hl_printer_rows(out, SIZE_MAX),
		.lines = options->rows < 0 ? MAX(left, (size_t)FEWEST_LINES / (table->has_tags ? 1 : 2))
		                           : SIZE_MAX,
	};
}

static void write_rows(struct thread_table *table)
{
	struct hl_top_line *tops = table->has_tags || hl_threading_counts_frees(table->threading)
	                                   ? NULL
	                                   : hl_outline_top_lines(table->out->stacks, table->threading);

	lay_out(table);
	put_cells(table, NULL);
	hl_print_cut(table->out, HL_FAINT, "%s", table->has_tags ? "thread and tag" : "name");
	for (size_t i = 0; i < table->outline.count; i++) {
		const struct hl_outline_line *line = &table->outline.items[i];
		write_line(table, line);
		if (tops && line->kind == HL_OUTLINE_SCOPE)
			write_top_line(table,
			               &tops[hl_threading_scope(table->threading, line->scope)->key.thread]);
	}
	write_legend(table);
	free(table->dropped);
	free(tops);
}

static void write_table(struct hl_printer *out, const struct hl_view *view, bool has_tags)
{
	struct thread_table table = { out, view, view->data->threading, .has_tags = has_tags };
	struct hl_outline_query query = query_for(&table);

	table.outline = hl_outline_of(table.threading, &query);
	hl_text_write_heading(out, view, has_tags ? "Tags" : "Threads", !table.outline.count);
	if (table.outline.count)
		write_rows(&table);
	free(table.outline.items);
}

void hl_text_write_threads(struct hl_printer *out, const struct hl_view *view)
{
	write_table(out, view, false);
}

void hl_text_write_tags(struct hl_printer *out, const struct hl_view *view)
{
	if (hl_threading_has_tags(view->data->threading)) {
		write_table(out, view, true);
		return;
	}
	hl_print_heading(out, "Tags: none");
	if (!view->importer)
		hl_print_wrap(
			out, HL_PLAIN,
			"  A program opens them with HEAPLINE_SCOPE or heapline_tag_push, from heapline.h.");
}

void hl_text_write_trees(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_threading *threading = view->data->threading;
	const int64_t *sizes = threading->mtag.sizes;

	write_table(out, view, hl_threading_has_tags(threading));
	if (view->comparison || view->scope != HL_OF_PROCESS || !*threading->mtag.taken)
		return;
	hl_print_draft(out, "The snapshot is of %s.", threading->mtag.taken);
	if (sizes[HL_MTAG_RSS])
		hl_print_draft(out, " VmRSS was %s.", hl_size(sizes[HL_MTAG_RSS]).text);
	if (sizes[HL_MTAG_UNTRACKED])
		hl_print_draft(out, " Another %s were allocated outside the trees.",
		               hl_size(sizes[HL_MTAG_UNTRACKED]).text);
	hl_print_end(out);
	hl_print_wrap_draft(out, NULL, HL_PLAIN);
}
