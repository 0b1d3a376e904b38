/* The rows of a ranking: figures, the blamed line, and its callers or whole stacks. */
#include "report/write/text/text.h"

#include "report/util/escape.h"
#include "report/write/callers.h"
#include "report/write/labels.h"

#include <string.h>
#include <sys/param.h>

enum { CELLS = 3, ROOMY_WIDTH = 100, LABEL_INDENT = 4, MAX_LABEL_WIDTH = 120, MAX_GROUP_WIDTH = 32 };

struct cells {
	struct hl_figure of[CELLS];
};

struct row_table {
	struct hl_printer *out;
	const struct hl_ranking *ranking;
	const struct hl_columns *columns;
	struct hl_stack_memo *callers;
	int widths[CELLS];
	int indent; /* of the lines below a row */
};

struct hl_query hl_text_query(const struct hl_printer *out, enum hl_cost cost, int rows)
{
	return (struct hl_query){ .cost = cost,
		                  .rows = hl_printer_rows(out, (size_t)rows),
		                  .stacks = out->options->text.stacks,
		                  .by_stack = !out->options->text.merge_stacks };
}

/* With -t 0 the user asked for whole names, so they are not cut to the room. */
static struct hl_label fitted_label(const struct hl_printer *out, const struct hl_frame *frame, size_t room)
{
	bool shorten = out->options->text.shorten_templates;
	struct hl_label label = hl_label_of(frame, shorten);

	if (shorten)
		hl_label_fit(&label, MIN(room, (size_t)MAX_LABEL_WIDTH));
	return label;
}

/* `suffix` is escaped. */
static void write_frame(struct hl_printer *out, const struct hl_frame *frame, const char *suffix)
{
	size_t after = hl_label_columns(&(struct hl_label){ (char *)suffix, (char *)"" });
	struct hl_label label =
		fitted_label(out, frame, hl_printer_room(out) - MIN(hl_printer_room(out), 2 + after));

	if (hl_label_columns(&label) + 2 + after > hl_printer_room(out)) {
		hl_print_end(out);
		hl_print_put(out, HL_PLAIN, "%*s", LABEL_INDENT - 2, "");
		hl_label_free(&label);
		label = fitted_label(out, frame,
		                     out->terminal.width - MIN(out->terminal.width, LABEL_INDENT + after));
	}
	hl_print_put(out, HL_PLAIN, "  ");
	hl_print_put(out, HL_STRONG, "%s", label.name);
	hl_print_put(out, HL_PLAIN, "%s", label.where);
	if (*suffix)
		hl_print_put(out, HL_FAINT, "%s", suffix);
	hl_print_end(out);
	hl_label_free(&label);
	if (frame->module && (!frame->function || !frame->line))
		hl_string_list_add_once(&out->nameless, frame->module);
}

void hl_text_write_frame(struct hl_printer *out, const struct hl_frame *frame)
{
	write_frame(out, frame, "");
}

static void write_line(struct hl_printer *out, const struct hl_blame_row *row)
{
	const struct hl_group *group = hl_stacks_group(out->stacks, row->group);
	char *name = group ? hl_escape_unprintable(hl_group_label(group), MAX_GROUP_WIDTH) : NULL;
	char *suffix = name ? hl_format(" [%s]", name) : NULL;

	write_frame(out, &row->frame, suffix ? suffix : "");
	free(suffix);
	free(name);
}

static void write_callers(const struct row_table *table, const struct hl_blame_row *row)
{
	static const char more[] = " < ...";
	struct hl_printer *out = table->out;

	hl_print_put(out, HL_PLAIN, "%*s", table->indent, "");
	if (row->cost_via_callers < row->cost_via_any)
		hl_print_put(out, HL_FAINT, "%s %s", hl_share(row->cost_via_callers, row->cost_via_any).text,
		             table->columns->share_of ? table->columns->share_of : "");
	for (size_t i = 0; i < row->caller_count; i++) {
		const char *before = i ? " < " : "from ";
		size_t beside = strlen(before) + (i + 1 < row->caller_count ? strlen(more) : 0);
		size_t room = hl_printer_room(out) - MIN(hl_printer_room(out), beside);
		struct hl_label label = fitted_label(out, &row->callers[i], room);
		bool fits = !i || hl_label_columns(&label) <= room;
		if (fits)
			hl_print_put(out, HL_FAINT, "%s%s%s", before, label.name, label.where);
		hl_label_free(&label);
		if (!fits) {
			hl_print_put(out, HL_FAINT, "%s", more);
			break;
		}
	}
	hl_print_end(out);
}

static void write_stack(const struct row_table *table, uint32_t node)
{
	struct hl_printer *out = table->out;

	for (; node; node = hl_callers_next(table->callers, node)) {
		hl_print_put(out, HL_PLAIN, "%*s", table->indent + 2, "");
		struct hl_label label =
			fitted_label(out, hl_stacks_innermost(out->stacks, node), hl_printer_room(out));
		hl_print_put(out, HL_PLAIN, "%s", label.name);
		hl_print_put(out, HL_FAINT, "%s", label.where);
		hl_print_end(out);
		hl_label_free(&label);
	}
}

static struct hl_figure main_figure(const struct row_table *table, int64_t cost)
{
	if (table->columns->figure)
		return table->columns->figure(cost);
	return hl_cost_figure(table->ranking->query.cost, cost, table->columns->is_signed);
}

/* Finishes the line that sums up the rows or stacks that are not shown. */
static void write_rest(const struct row_table *table, const struct hl_rest *rest, const char *noun)
{
	hl_print_draft(table->out, "in %s", hl_counted(rest->count, noun).text);
	if (rest->gain && rest->loss)
		hl_print_draft(table->out, " (%s, %s)", main_figure(table, rest->gain).text,
		               main_figure(table, rest->loss).text);
	hl_print_wrap_draft(table->out, NULL, HL_FAINT);
}

static void write_stacks(const struct row_table *table, const struct hl_blame_row *row)
{
	const struct hl_rest *rest = &row->other_stacks;

	for (size_t i = 0; i < row->stacks.count; i++) {
		const struct hl_ranked_stack *site = &row->stacks.items[i];
		hl_print_put(table->out, HL_PLAIN, "%*s%s from", table->indent, "",
		             main_figure(table, site->value).text);
		hl_print_end(table->out);
		write_stack(table, site->node);
	}
	if (rest->count) {
		hl_print_put(table->out, HL_PLAIN, "%*s%s ", table->indent, "",
		             main_figure(table, hl_sum(rest->gain, rest->loss)).text);
		write_rest(table, rest, "other stack");
	}
}

static struct cells cells_of_cost(const struct row_table *table, int64_t cost)
{
	struct cells cells = { { main_figure(table, cost) } };

	if (table->columns->total > 0)
		cells.of[1] = hl_share(cost, table->columns->total);
	return cells;
}

static struct hl_figure kind_of_row(const struct hl_blame_row *row)
{
	int64_t counted = hl_sum(row->value, -row->estimated);

	if (!row->estimated)
		return hl_phrase("heap blocks");
	if (llabs(counted) <= llabs(row->value) / 100)
		return hl_phrase("estimated");
	if ((counted < 0) != (row->estimated < 0)) /* changes in both directions */
		return hl_phrase("part estimated");
	return hl_phrase("%s estimated", hl_share(llabs(row->estimated), llabs(row->value)).text);
}

static struct cells cells_of_row(const struct row_table *table, size_t index)
{
	const struct hl_columns *columns = table->columns;
	int64_t cost = table->ranking->rows[index].value,
		second = table->ranking->rows[index].costs.of[columns->second];
	struct cells cells = cells_of_cost(table, cost);

	if (columns->held) {
		cells.of[1] = hl_size(columns->held[index]);
		cells.of[2] = hl_size(hl_sum(columns->held[index], -cost));
	} else if (columns->tells_estimates) {
		if (!table->ranking->rows[index].group)
			cells.of[2] = kind_of_row(&table->ranking->rows[index]);
	} else if (columns->has_second && (second || !columns->blank_zeros)) {
		const char *noun = hl_cost_rows[columns->second].noun;
		struct hl_figure figure = hl_cost_figure(columns->second, second, columns->is_signed);
		cells.of[2] = noun ? hl_phrase("%s %s%s", figure.text, noun, hl_plural(second)) : figure;
	}
	return cells;
}

static void widen(struct row_table *table, struct cells cells)
{
	/* With room to spare, all sections line up. */
	static const int usual[CELLS] = { 10, 6, 15 };
	bool roomy = table->out->terminal.width >= ROOMY_WIDTH && !table->columns->held;

	for (int i = 0; i < CELLS; i++)
		if (*cells.of[i].text)
			table->widths[i] = MAX(table->widths[i],
			                       MAX((int)strlen(cells.of[i].text), roomy ? usual[i] : 0));
}

static void put_cells(const struct row_table *table, struct cells cells, int count)
{
	enum hl_style style = *cells.of[0].text == '+'   ? HL_BAD
	                      : *cells.of[0].text == '-' ? HL_GOOD
	                                                 : HL_ACCENT;

	hl_print_put(table->out, HL_PLAIN, " ");
	for (int i = 0; i < count; i++)
		if (table->widths[i])
			hl_print_put(table->out, i ? HL_PLAIN : style, " %*s", table->widths[i],
			             cells.of[i].text);
}

static void write_untouched(const struct row_table *table, const struct hl_costs *costs)
{
	hl_print_put(table->out, HL_PLAIN, "%*s", table->indent, "");
	hl_print_wrap(table->out, HL_ACCENT, "mostly untouched: %s of %s resident",
	              hl_size(costs->of[HL_COST_RESIDENT_BYTES]).text,
	              hl_size(costs->of[HL_COST_AT_RSS_BYTES]).text);
}

static void write_row(const struct row_table *table, size_t index)
{
	const struct hl_blame_row *row = &table->ranking->rows[index];

	put_cells(table, cells_of_row(table, index), CELLS);
	write_line(table->out, row);
	if (row->caller_count)
		write_callers(table, row);
	if (table->columns->marks_untouched && hl_costs_are_mostly_untouched(&row->costs))
		write_untouched(table, &row->costs);
	if (row->node && table->ranking->query.stacks)
		write_stack(table, row->node);
	write_stacks(table, row);
}

void hl_text_write_rows(struct hl_printer *out, const struct hl_ranking *ranking,
                        const struct hl_columns *columns)
{
	bool roomy = out->terminal.width >= ROOMY_WIDTH;
	struct hl_stack_memo callers = hl_callers_new(out->stacks);
	struct row_table table = { out, ranking, columns, &callers, .indent = roomy ? 16 : LABEL_INDENT + 2 };
	struct cells others = cells_of_cost(&table, hl_sum(ranking->others.gain, ranking->others.loss)),
		     headings;

	for (int i = 0; i < CELLS; i++)
		headings.of[i] = hl_phrase("%s", columns->headings[i] ? columns->headings[i] : "");
	widen(&table, headings);
	widen(&table, others);
	for (size_t i = 0; i < ranking->count; i++)
		widen(&table, cells_of_row(&table, i));
	if (*headings.of[0].text) {
		put_cells(&table, headings, CELLS);
		hl_print_end(out);
	}
	for (size_t i = 0; i < ranking->count; i++)
		write_row(&table, i);
	if (ranking->others.count) {
		put_cells(&table, others, out->terminal.width >= 60 ? CELLS : 2);
		hl_print_put(out, HL_PLAIN, "  ");
		write_rest(&table, &ranking->others, ranking->query.by_stack ? "other stack" : "other place");
	}
	hl_stack_memo_free(&callers);
}
