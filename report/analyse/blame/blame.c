#include "report/analyse/blame/blame.h"

#include "report/analyse/blame/blamed_frame.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

struct blamed_line {
	struct hl_line_key key;
	struct hl_costs costs;
	int64_t gain;
	uint32_t frame;     /* the costliest frame that is blamed on the line; rows show its name */
	bool generic;       /* the line is in several functions, such as instances of a template */
	uint32_t last_site; /* starts the list of the line's sites. A link is a site's index + 1 */
};

struct blamed_site {
	uint32_t node; /* whose frame is blamed */
	uint32_t line, previous_of_line;
};

struct frame_facts {
	uint32_t line; /* an id in hl_blame.lines; 0 until the frame is looked at */
	double weight; /* the sum of all costs that the frame is blamed for */
};

struct hl_blame {
	const struct hl_stacks *stacks;
	const struct hl_site_table *table;
	const int64_t *gains; /* by the index of the site; or NULL */
	struct hl_frame_blamer blamer;
	struct hl_set lines;
	struct frame_facts *frames; /* by frame id */
	struct blamed_site *sites;
};

/* A position in one site's stack. It moves outwards in the search for a line's costliest callers. */
struct walker {
	uint32_t blamed, node;
	int64_t cost;
};

struct walkers {
	struct walker *items;
	size_t count, capacity;
};

static struct blamed_line *line_at(const struct hl_blame *blame, size_t id)
{
	return hl_set_at(&blame->lines, id);
}

static struct frame_facts *facts_of(struct hl_blame *blame, uint32_t node)
{
	uint32_t id = hl_stacks_node(blame->stacks, node)->frame;
	struct frame_facts *facts = &blame->frames[id];

	if (!facts->line) {
		struct hl_line_key key = hl_line_key_of(hl_stacks_frame(blame->stacks, id));
		facts->line = hl_set_add(&blame->lines, &key);
	}
	return facts;
}

static struct hl_frame frame_to_show(const struct hl_blame *blame, uint32_t id, bool generic)
{
	struct hl_frame frame = *hl_stacks_frame(blame->stacks, id);

	frame.inlined = false;
	frame.generic |= generic;
	if (frame.function)
		frame.address = frame.absolute = 0;
	return frame;
}

static bool share_function(const struct hl_blame *blame, uint32_t frame, uint32_t other)
{
	return hl_stacks_frame(blame->stacks, frame)->function ==
	       hl_stacks_frame(blame->stacks, other)->function;
}

static struct hl_costs costs_of_site(const struct hl_blame *blame, size_t link)
{
	return hl_sites_net_costs(blame->table, hl_sites_at(blame->table, link - 1));
}

static int64_t gain_of_site(const struct hl_blame *blame, size_t link)
{
	return blame->gains ? blame->gains[link - 1] : 0;
}

static int64_t value_of_site(const struct hl_blame *blame, const struct hl_query *query, size_t link)
{
	return query->by_gain ? gain_of_site(blame, link) : costs_of_site(blame, link).of[query->cost];
}

static int64_t value_of_line(const struct blamed_line *line, const struct hl_query *query)
{
	return query->by_gain ? line->gain : line->costs.of[query->cost];
}

static uint32_t group_of_site(const struct hl_blame *blame, size_t link)
{
	return hl_stacks_node(blame->stacks, hl_sites_at(blame->table, link - 1)->node)->group;
}

static uint32_t line_in_group(struct hl_blame *blame, uint32_t line, uint32_t group)
{
	struct hl_line_key key = line_at(blame, line)->key;

	key.group = group;
	return group ? hl_set_add(&blame->lines, &key) : line;
}

static void add_site(struct hl_blame *blame, size_t index, uint32_t blamed)
{
	struct hl_costs costs = costs_of_site(blame, index + 1);
	struct frame_facts *facts = facts_of(blame, blamed);
	uint32_t id = line_in_group(blame, facts->line, group_of_site(blame, index + 1));
	struct blamed_line *line = line_at(blame, id);
	uint32_t frame = hl_stacks_node(blame->stacks, blamed)->frame;

	blame->sites[index] = (struct blamed_site){ blamed, id, line->last_site };
	line->last_site = (uint32_t)index + 1;
	hl_costs_add(&line->costs, &costs);
	line->gain = hl_sum(line->gain, gain_of_site(blame, index + 1));
	facts->weight += (double)llabs(gain_of_site(blame, index + 1));
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		facts->weight += (double)llabs(costs.of[cost]);
	line->generic |= line->frame && !share_function(blame, frame, line->frame);
	if (!line->frame || facts->weight > blame->frames[line->frame].weight)
		line->frame = frame;
}

static struct hl_blame *group_sites(const struct hl_stacks *stacks, const struct hl_site_table *table,
                                    const int64_t *gains)
{
	struct hl_blame *blame = hl_alloc(1, sizeof *blame);

	*blame = (struct hl_blame){
		.stacks = stacks,
		.table = table,
		.gains = gains,
		.blamer = hl_frame_blamer_new(stacks),
		.lines = HL_SET(struct hl_line_key, struct blamed_line),
		.frames = hl_alloc(stacks->frames.count + 1, sizeof *blame->frames),
		.sites = hl_alloc(table->sites.count, sizeof *blame->sites),
	};
	for (size_t i = 0; i < table->sites.count; i++) {
		add_site(blame, i, hl_blamed_frame_of(&blame->blamer, hl_sites_at(table, i)->node));
		hl_progress("Grouping stacks", i, table->sites.count);
	}
	return blame;
}

struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_site_table *table)
{
	return group_sites(stacks, table, NULL);
}

struct hl_blame *hl_blame_of_growth(const struct hl_stacks *stacks, const struct hl_growth_table *growth)
{
	return group_sites(stacks, growth->sites, growth->gains.items);
}

void hl_blame_free(struct hl_blame *blame)
{
	hl_frame_blamer_free(&blame->blamer);
	hl_set_clear(&blame->lines);
	free(blame->frames);
	free(blame->sites);
	free(blame);
}

/* Moves each walker to its next caller, and keeps those on the costliest calling line. Returns its id. */
static uint32_t step_outwards(struct hl_blame *blame, struct walkers *walkers, int64_t *cost)
{
	struct caller_sum {
		uint32_t line;
		int64_t cost;
	} best = { 0 };
	struct hl_set sums = HL_SET(uint32_t, struct caller_sum);
	size_t kept = 0;

	for (size_t i = 0; i < walkers->count; i++) {
		struct walker *walker = &walkers->items[i];
		walker->node = hl_blamed_frame_next_caller(&blame->blamer, walker->blamed, walker->node);
		uint32_t line = walker->node ? facts_of(blame, walker->node)->line : 0;
		struct caller_sum *sum = hl_set_entry(&sums, &line);
		sum->cost = hl_sum(sum->cost, walker->cost);
		if (sum->cost > best.cost)
			best = *sum;
	}
	hl_set_clear(&sums);
	for (size_t i = 0; i < walkers->count; i++)
		if (walkers->items[i].node && facts_of(blame, walkers->items[i].node)->line == best.line)
			walkers->items[kept++] = walkers->items[i];
	walkers->count = kept;
	*cost = best.cost;
	return best.line;
}

struct ranked_id {
	uint32_t id;
	int64_t cost;
};

/* Keeps the `limit` costliest items that are offered, and sums up the others in `rest`. */
struct selection {
	size_t limit;
	HL_ARRAY(struct ranked_id) best;
	struct hl_rest *rest;
};

static int costliest_first(const void *left, const void *right)
{
	const struct ranked_id *a = left, *b = right;

	return llabs(a->cost) != llabs(b->cost) ? HL_COMPARE(llabs(b->cost), llabs(a->cost))
	                                        : HL_COMPARE(a->id, b->id);
}

static void trim(struct selection *selection)
{
	HL_SORT(selection->best, costliest_first);
	while (selection->best.count > selection->limit) {
		int64_t cost = selection->best.items[--selection->best.count].cost;
		int64_t *sum = cost > 0 ? &selection->rest->gain : &selection->rest->loss;
		*sum = hl_sum(*sum, cost);
		selection->rest->count++;
	}
}

static void offer(struct selection *selection, const struct hl_query *query, uint32_t id, int64_t cost)
{
	if (cost > 0 || (cost < 0 && query->with_negative))
		HL_PUSH(selection->best, { id, cost });
	if (selection->best.count > 2 * selection->limit + 8)
		trim(selection);
}

/* All walkers are on one line. Returns the costliest walker's frame, to name that line. */
static struct hl_frame frame_of_walkers(const struct hl_blame *blame, const struct walkers *walkers)
{
	const struct walker *costliest = walkers->items;
	bool generic = false;

	for (const struct walker *walker = costliest; walker < walkers->items + walkers->count; walker++) {
		generic |= !share_function(blame, hl_stacks_node(blame->stacks, walker->node)->frame,
		                           hl_stacks_node(blame->stacks, costliest->node)->frame);
		if (walker->cost > costliest->cost)
			costliest = walker;
	}
	return frame_to_show(blame, hl_stacks_node(blame->stacks, costliest->node)->frame, generic);
}

static void add_callers(struct hl_blame *blame, const struct blamed_line *line, const struct hl_query *query,
                        struct hl_blame_row *row)
{
	struct walkers walkers = { 0 };
	int sign = row->value < 0 ? -1 : 1;

	for (uint32_t link = line->last_site; link; link = blame->sites[link - 1].previous_of_line) {
		int64_t own = sign * value_of_site(blame, query, link);
		if (own > 0) {
			HL_PUSH(walkers, { blame->sites[link - 1].node, blame->sites[link - 1].node, own });
			row->cost_via_any = hl_sum(row->cost_via_any, own);
		}
	}
	while (row->caller_count < HL_BLAME_CALLERS) {
		int64_t share;
		uint32_t caller = step_outwards(blame, &walkers, &share);
		/* Where the stacks diverge, a further caller would account for little of the cost. */
		if (!caller || (row->caller_count && share < row->cost_via_callers / 2))
			break;
		row->callers[row->caller_count++] = frame_of_walkers(blame, &walkers);
		row->cost_via_callers = share;
	}
	free(walkers.items);
}

static void add_stacks(const struct hl_blame *blame, const struct blamed_line *line,
                       const struct hl_query *query, struct hl_blame_row *row)
{
	struct selection selection = { .limit = (size_t)query->stacks, .rest = &row->other_stacks };

	for (uint32_t link = line->last_site; link; link = blame->sites[link - 1].previous_of_line)
		offer(&selection, query, link, value_of_site(blame, query, link));
	trim(&selection);
	for (size_t i = 0; i < selection.best.count; i++) {
		uint32_t link = selection.best.items[i].id;
		HL_PUSH(row->stacks,
		        { hl_sites_at(blame->table, link - 1)->node, selection.best.items[i].cost });
	}
	free(selection.best.items);
}

static void note_estimate(const struct hl_blame *blame, const struct hl_query *query, size_t link,
                          struct hl_blame_row *row)
{
	if (!hl_stacks_is_estimate(blame->stacks, hl_sites_at(blame->table, link - 1)->node))
		return;
	row->has_estimates = true;
	row->estimated = hl_sum(row->estimated, value_of_site(blame, query, link));
}

static struct hl_blame_row row_of_line(struct hl_blame *blame, uint32_t id, const struct hl_query *query)
{
	const struct blamed_line line = *line_at(blame, id); /* a copy: add_callers may move the lines */
	struct hl_blame_row row = { .frame = hl_blame_line(blame, id - 1),
		                    .group = line.key.group,
		                    .costs = line.costs,
		                    .gain = line.gain,
		                    .value = value_of_line(&line, query) };

	for (uint32_t link = line.last_site; link; link = blame->sites[link - 1].previous_of_line)
		note_estimate(blame, query, link, &row);
	if (query->stacks < 0)
		add_callers(blame, &line, query, &row);
	else if (query->stacks > 0)
		add_stacks(blame, &line, query, &row);
	return row;
}

static struct hl_blame_row row_of_site(struct hl_blame *blame, uint32_t link, const struct hl_query *query)
{
	struct hl_blame_row row = {
		.frame = frame_to_show(
			blame, hl_stacks_node(blame->stacks, blame->sites[link - 1].node)->frame, false),
		.group = group_of_site(blame, link),
		.costs = costs_of_site(blame, link),
		.gain = gain_of_site(blame, link),
		.value = value_of_site(blame, query, link),
		.node = hl_sites_at(blame->table, link - 1)->node,
	};

	note_estimate(blame, query, link, &row);
	return row;
}

void hl_blame_rank(struct hl_blame *blame, const struct hl_query *query, struct hl_ranking *ranking)
{
	struct selection selection = { .limit = query->rows, .rest = &ranking->others };
	size_t count = query->by_stack ? blame->table->sites.count : blame->lines.count;

	*ranking = (struct hl_ranking){ .query = *query };
	for (uint32_t id = 1; id <= count; id++)
		offer(&selection, query, id,
		      query->by_stack ? value_of_site(blame, query, id)
		                      : value_of_line(line_at(blame, id), query));
	trim(&selection);
	ranking->count = selection.best.count;
	ranking->rows = hl_alloc(ranking->count, sizeof *ranking->rows);
	for (size_t i = 0; i < ranking->count; i++) {
		uint32_t id = selection.best.items[i].id;
		ranking->rows[i] =
			query->by_stack ? row_of_site(blame, id, query) : row_of_line(blame, id, query);
	}
	free(selection.best.items);
}

void hl_ranking_free(struct hl_ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++)
		free(ranking->rows[i].stacks.items);
	free(ranking->rows);
	*ranking = (struct hl_ranking){ 0 };
}

uint32_t hl_blame_node_of(const struct hl_blame *blame, size_t site)
{
	return blame->sites[site].node;
}

size_t hl_blame_line_of(struct hl_blame *blame, size_t site)
{
	return blame->sites[site].line - 1;
}

struct hl_frame hl_blame_line(const struct hl_blame *blame, size_t line)
{
	return frame_to_show(blame, line_at(blame, line + 1)->frame, line_at(blame, line + 1)->generic);
}

uint32_t hl_blame_line_frame(const struct hl_blame *blame, size_t line)
{
	return line_at(blame, line + 1)->frame;
}

size_t hl_blame_line_count(const struct hl_blame *blame)
{
	return blame->lines.count;
}

int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_blame_row *row, enum hl_cost cost)
{
	struct hl_line_key key = hl_line_key_of(&row->frame);

	key.group = row->group;
	uint32_t id =
		row->node ? hl_set_find(&blame->table->sites, &row->node) : hl_set_find(&blame->lines, &key);

	if (!id)
		return 0;
	return (row->node ? costs_of_site(blame, id) : line_at(blame, id)->costs).of[cost];
}
