#include "report/write/text/text.h"

#include "report/analyse/blame/startup.h"
#include "report/write/labels.h"

#include <string.h>
#include <sys/param.h>

enum { CELLS = 3, CELL_SIZE = 48, ROOMY_WIDTH = 100, PLACE_INDENT = 4, MAX_PLACE_WIDTH = 120 };

struct cells {
	char of[CELLS][CELL_SIZE];
};

struct row_table {
	struct hl_page *page;
	const struct hl_ranking *ranking;
	const struct hl_columns *columns;
	int widths[CELLS];
	int indent; /* of the lines below a row */
};

struct hl_query hl_text_query(const struct hl_page *page, enum hl_cost cost, int rows)
{
	const struct hl_text_options *options = &page->options->text;

	return (struct hl_query){ .cost = cost,
		                  .rows = (size_t)(options->rows < 0 ? rows : options->rows),
		                  .stacks = options->stacks,
		                  .by_stack = !options->merge_stacks };
}

/* Whole names were asked for, so they are never cut. */
static struct hl_label fitted_label(const struct hl_page *page, const struct hl_frame *frame, size_t room)
{
	bool shorten = page->options->text.shorten_templates;
	struct hl_label label = hl_label_of(frame, shorten);

	if (shorten)
		hl_label_fit(&label, MIN(room, (size_t)MAX_PLACE_WIDTH));
	return label;
}

void hl_text_write_place(struct hl_page *page, const struct hl_frame *place)
{
	struct hl_label label =
		fitted_label(page, place, hl_page_room(page) - MIN(hl_page_room(page), (size_t)2));

	if (hl_label_columns(&label) + 2 > hl_page_room(page)) {
		hl_page_end(page);
		hl_page_put(page, HL_PLAIN, "%*s", PLACE_INDENT - 2, "");
		hl_label_free(&label);
		label = fitted_label(page, place, page->terminal.width - PLACE_INDENT);
	}
	hl_page_put(page, HL_PLAIN, "  ");
	hl_page_put(page, HL_STRONG, "%s", label.name);
	hl_page_put(page, HL_PLAIN, "%s", label.where);
	hl_page_end(page);
	hl_label_free(&label);
	if (place->module && (!place->function || !place->line))
		hl_string_list_add_once(&page->nameless, place->module);
}

static void write_callers(const struct row_table *table, const struct hl_blame_row *row)
{
	static const char more[] = " < ...";
	struct hl_page *page = table->page;

	hl_page_put(page, HL_PLAIN, "%*s", table->indent, "");
	if (row->cost_via_callers < row->cost_via_any)
		hl_page_put(page, HL_FAINT, "%s %s", hl_share(row->cost_via_callers, row->cost_via_any).text,
		            table->columns->share_of ? table->columns->share_of : "");
	for (size_t i = 0; i < row->caller_count; i++) {
		const char *before = i ? " < " : "from ";
		size_t beside = strlen(before) + (i + 1 < row->caller_count ? strlen(more) : 0);
		size_t room = hl_page_room(page) - MIN(hl_page_room(page), beside);
		struct hl_label label = fitted_label(page, &row->callers[i], room);
		bool fits = !i || hl_label_columns(&label) <= room;
		if (fits)
			hl_page_put(page, HL_FAINT, "%s%s%s", before, label.name, label.where);
		hl_label_free(&label);
		if (!fits) {
			hl_page_put(page, HL_FAINT, "%s", more);
			break;
		}
	}
	hl_page_end(page);
}

/* The innermost of the frames that only start the program or a thread, or 0. */
static uint32_t startup_of(const struct hl_stacks *stacks, uint32_t innermost)
{
	uint32_t startup = 0;

	for (uint32_t node = innermost; node; node = hl_stacks_node(stacks, node)->parent) {
		if (!hl_frame_may_be_startup(hl_stacks_innermost(stacks, node)))
			startup = 0;
		else if (!startup)
			startup = node;
	}
	return startup == innermost ? 0 : startup;
}

static void write_stack(const struct row_table *table, uint32_t node)
{
	struct hl_page *page = table->page;
	const struct hl_stacks *stacks = page->stacks;

	for (uint32_t end = startup_of(stacks, node); node != end;
	     node = hl_stacks_node(stacks, node)->parent) {
		hl_page_put(page, HL_PLAIN, "%*s", table->indent + 2, "");
		struct hl_label label =
			fitted_label(page, hl_stacks_innermost(stacks, node), hl_page_room(page));
		hl_page_put(page, HL_PLAIN, "%s", label.name);
		hl_page_put(page, HL_FAINT, "%s", label.where);
		hl_page_end(page);
		hl_label_free(&label);
	}
}

static struct hl_figure main_figure(const struct row_table *table, int64_t cost)
{
	if (table->columns->figure)
		return table->columns->figure(cost);
	return hl_cost_figure(table->ranking->query.cost, cost, table->columns->is_signed);
}

/* Finishes a line that has the rest's net cost. */
static void write_rest(const struct row_table *table, const struct hl_rest *rest, const char *noun)
{
	char *text = hl_format("in %s other %s%s", hl_count(rest->count).text, noun, hl_plural(rest->count));

	if (rest->gain && rest->loss)
		hl_append(&text, " (%s, %s)", main_figure(table, rest->gain).text,
		          main_figure(table, rest->loss).text);
	hl_page_wrap(table->page, HL_FAINT, "%s", text);
	free(text);
}

static void write_stacks(const struct row_table *table, const struct hl_blame_row *row)
{
	const struct hl_rest *rest = &row->other_stacks;

	for (size_t i = 0; i < row->stacks.count; i++) {
		const struct hl_ranked_stack *site = &row->stacks.items[i];
		hl_page_put(table->page, HL_PLAIN, "%*s%s from", table->indent, "",
		            main_figure(table, site->value).text);
		hl_page_end(table->page);
		write_stack(table, site->node);
	}
	if (rest->count) {
		hl_page_put(table->page, HL_PLAIN, "%*s%s ", table->indent, "",
		            main_figure(table, hl_sum(rest->gain, rest->loss)).text);
		write_rest(table, rest, "stack");
	}
}

static struct cells cells_of_cost(const struct row_table *table, int64_t cost)
{
	struct cells cells = { 0 };

	snprintf(cells.of[0], CELL_SIZE, "%s", main_figure(table, cost).text);
	if (table->columns->total > 0)
		snprintf(cells.of[1], CELL_SIZE, "%s", hl_share(cost, table->columns->total).text);
	return cells;
}

static struct cells cells_of_row(const struct row_table *table, size_t index)
{
	const struct hl_columns *columns = table->columns;
	int64_t cost = table->ranking->rows[index].value,
		second = table->ranking->rows[index].costs.of[columns->second];
	struct cells cells = cells_of_cost(table, cost);

	if (columns->held) {
		snprintf(cells.of[1], CELL_SIZE, "%s", hl_size(columns->held[index]).text);
		snprintf(cells.of[2], CELL_SIZE, "%s", hl_size(hl_sum(columns->held[index], -cost)).text);
	} else if (columns->has_second && (second || !columns->blank_zeros)) {
		const char *noun = hl_cost_rows[columns->second].noun;
		snprintf(cells.of[2], CELL_SIZE, "%s%s%s%s",
		         hl_cost_figure(columns->second, second, columns->is_signed).text, noun ? " " : "",
		         noun ? noun : "", noun ? hl_plural(second) : "");
	}
	return cells;
}

static void widen(struct row_table *table, struct cells cells)
{
	/* With room to spare, all sections line up. */
	static const int usual[CELLS] = { 10, 6, 15 };
	bool roomy = table->page->terminal.width >= ROOMY_WIDTH && !table->columns->held;

	for (int i = 0; i < CELLS; i++)
		if (*cells.of[i])
			table->widths[i] =
				MAX(table->widths[i], MAX((int)strlen(cells.of[i]), roomy ? usual[i] : 0));
}

static void put_cells(const struct row_table *table, struct cells cells, int count)
{
	enum hl_style style = *cells.of[0] == '+' ? HL_BAD : *cells.of[0] == '-' ? HL_GOOD : HL_ACCENT;

	hl_page_put(table->page, HL_PLAIN, " ");
	for (int i = 0; i < count; i++)
		if (table->widths[i])
			hl_page_put(table->page, i ? HL_PLAIN : style, " %*s", table->widths[i], cells.of[i]);
}

static void write_row(const struct row_table *table, size_t index)
{
	const struct hl_blame_row *row = &table->ranking->rows[index];

	put_cells(table, cells_of_row(table, index), CELLS);
	hl_text_write_place(table->page, &row->frame);
	if (row->caller_count)
		write_callers(table, row);
	if (row->node && table->ranking->query.stacks)
		write_stack(table, row->node);
	write_stacks(table, row);
}

void hl_text_write_rows(struct hl_page *page, const struct hl_ranking *ranking,
                        const struct hl_columns *columns)
{
	bool roomy = page->terminal.width >= ROOMY_WIDTH;
	struct row_table table = { page, ranking, columns, .indent = roomy ? 16 : PLACE_INDENT + 2 };
	struct cells others = cells_of_cost(&table, hl_sum(ranking->others.gain, ranking->others.loss)),
		     headings;

	for (int i = 0; i < CELLS; i++)
		snprintf(headings.of[i], CELL_SIZE, "%s", columns->headings[i] ? columns->headings[i] : "");
	widen(&table, headings);
	widen(&table, others);
	for (size_t i = 0; i < ranking->count; i++)
		widen(&table, cells_of_row(&table, i));
	if (*headings.of[0]) {
		put_cells(&table, headings, CELLS);
		hl_page_end(page);
	}
	for (size_t i = 0; i < ranking->count; i++)
		write_row(&table, i);
	if (ranking->others.count) {
		put_cells(&table, others, page->terminal.width >= 60 ? CELLS : 2);
		hl_page_put(page, HL_PLAIN, "  ");
		write_rest(&table, &ranking->others, ranking->query.by_stack ? "stack" : "place");
	}
}
