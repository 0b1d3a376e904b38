#include "report/analyse/blame/blame.h"

#include "report/analyse/blame/blamed_frame.h"
#include "report/analyse/blame/blamed_line.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

struct place {
	struct hl_place_key key;
	struct hl_costs costs;
	uint32_t frame;     /* the costliest of those that are blamed. It names the place */
	bool generic;       /* the others are not all of its function */
	uint32_t last_site; /* an index + 1, as are all links */
};

struct blamed_site {
	uint32_t node, previous_of_place;
};

struct frame_facts {
	uint32_t place; /* 0 until the frame is looked at */
	double weight;  /* of the sites that it is blamed for */
};

struct hl_blame {
	const struct hl_stacks *stacks;
	const struct hl_details *details;
	struct hl_culprits *culprits;
	struct hl_set places;
	struct frame_facts *frames; /* by frame id */
	struct blamed_site *sites;
};

/* A site on its way outwards, in the search for a place's callers. */
struct walker {
	uint32_t culprit, node;
	int64_t cost;
};

struct walkers {
	struct walker *items;
	size_t count, capacity;
};

static struct place *place_at(const struct hl_blame *blame, size_t id)
{
	return hl_set_at(&blame->places, id);
}

static struct frame_facts *facts_of(struct hl_blame *blame, uint32_t node)
{
	uint32_t id = hl_stacks_node(blame->stacks, node)->frame;
	struct frame_facts *facts = &blame->frames[id];

	if (!facts->place) {
		struct hl_place_key key = hl_place_key_of(hl_stacks_frame(blame->stacks, id));
		facts->place = hl_set_add(&blame->places, &key);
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

static void add_site(struct hl_blame *blame, size_t index, uint32_t blamed)
{
	struct hl_costs costs = hl_details_net_costs(blame->details, hl_details_site(blame->details, index));
	struct frame_facts *facts = facts_of(blame, blamed);
	struct place *place = place_at(blame, facts->place);
	uint32_t frame = hl_stacks_node(blame->stacks, blamed)->frame;

	blame->sites[index] = (struct blamed_site){ blamed, place->last_site };
	place->last_site = (uint32_t)index + 1;
	hl_costs_add(&place->costs, &costs);
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		facts->weight += (double)llabs(costs.of[cost]);
	place->generic |= place->frame && !share_function(blame, frame, place->frame);
	if (!place->frame || facts->weight > blame->frames[place->frame].weight)
		place->frame = frame;
}

struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_details *details)
{
	struct hl_blame *blame = hl_alloc(1, sizeof *blame);

	*blame = (struct hl_blame){
		.stacks = stacks,
		.details = details,
		.culprits = hl_culprits_new(stacks),
		.places = HL_SET(struct hl_place_key, struct place),
		.frames = hl_alloc(stacks->frames.count + 1, sizeof *blame->frames),
		.sites = hl_alloc(details->sites.count, sizeof *blame->sites),
	};
	for (size_t i = 0; i < details->sites.count; i++) {
		add_site(blame, i, hl_culprit_of(blame->culprits, hl_details_site(details, i)->node));
		hl_progress("Grouping stacks", i, details->sites.count);
	}
	return blame;
}

void hl_blame_free(struct hl_blame *blame)
{
	hl_culprits_free(blame->culprits);
	hl_set_clear(&blame->places);
	free(blame->frames);
	free(blame->sites);
	free(blame);
}

/* Moves each walker to its next caller, and keeps those that reach the costliest one. Returns that place. */
static uint32_t step_outwards(struct hl_blame *blame, struct walkers *walkers, int64_t *cost)
{
	struct tally {
		uint32_t place;
		int64_t cost;
	} best = { 0 };
	struct hl_set tallies = HL_SET(uint32_t, struct tally);
	size_t kept = 0;

	for (size_t i = 0; i < walkers->count; i++) {
		struct walker *walker = &walkers->items[i];
		walker->node = hl_culprit_next_caller(blame->culprits, walker->culprit, walker->node);
		uint32_t place = walker->node ? facts_of(blame, walker->node)->place : 0;
		struct tally *tally = hl_set_entry(&tallies, &place);
		tally->cost = hl_sum(tally->cost, walker->cost);
		if (tally->cost > best.cost)
			best = *tally;
	}
	hl_set_clear(&tallies);
	for (size_t i = 0; i < walkers->count; i++)
		if (walkers->items[i].node && facts_of(blame, walkers->items[i].node)->place == best.place)
			walkers->items[kept++] = walkers->items[i];
	walkers->count = kept;
	*cost = best.cost;
	return best.place;
}

struct ranked {
	uint32_t id;
	int64_t cost;
};

/* Keeps the costliest of what is offered, and sums up the rest. */
struct selection {
	size_t limit;
	HL_ARRAY(struct ranked) best;
	struct hl_rest *rest;
};

static int costliest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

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
	if (cost > 0 || (cost < 0 && query->both_ways))
		HL_PUSH(selection->best, { id, cost });
	if (selection->best.count > 2 * selection->limit + 8)
		trim(selection);
}

static struct hl_costs costs_of_site(const struct hl_blame *blame, uint32_t link)
{
	return hl_details_net_costs(blame->details, hl_details_site(blame->details, link - 1));
}

/* They are at one place. That of the costliest walker names it. */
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

static void add_callers(struct hl_blame *blame, const struct place *place, enum hl_cost cost,
                        struct hl_blame_row *row)
{
	struct walkers walkers = { 0 };
	int sign = row->costs.of[cost] < 0 ? -1 : 1;

	for (uint32_t link = place->last_site; link; link = blame->sites[link - 1].previous_of_place) {
		int64_t own = sign * costs_of_site(blame, link).of[cost];
		if (own > 0) {
			HL_PUSH(walkers, { blame->sites[link - 1].node, blame->sites[link - 1].node, own });
			row->by_all = hl_sum(row->by_all, own);
		}
	}
	while (row->caller_count < HL_BLAME_CALLERS) {
		int64_t share;
		uint32_t caller = step_outwards(blame, &walkers, &share);
		/* Where the ways fan out, more callers would speak for little of the cost. */
		if (!caller || (row->caller_count && share < row->by_callers / 2))
			break;
		row->callers[row->caller_count++] = frame_of_walkers(blame, &walkers);
		row->by_callers = share;
	}
	free(walkers.items);
}

static void add_stacks(const struct hl_blame *blame, const struct place *place, const struct hl_query *query,
                       struct hl_blame_row *row)
{
	struct selection selection = { .limit = (size_t)query->stacks, .rest = &row->other_stacks };

	for (uint32_t link = place->last_site; link; link = blame->sites[link - 1].previous_of_place)
		offer(&selection, query, link, costs_of_site(blame, link).of[query->cost]);
	trim(&selection);
	for (size_t i = 0; i < selection.best.count; i++) {
		uint32_t link = selection.best.items[i].id;
		HL_PUSH(row->stacks, { hl_details_site(blame->details, link - 1)->node,
		                       .costs = costs_of_site(blame, link) });
	}
	free(selection.best.items);
}

static struct hl_blame_row row_of_place(struct hl_blame *blame, uint32_t id, const struct hl_query *query)
{
	const struct place place = *place_at(blame, id); /* callers add places, which moves them */
	struct hl_blame_row row = { .place = hl_blame_place(blame, id - 1), .costs = place.costs };

	if (query->stacks < 0)
		add_callers(blame, &place, query->cost, &row);
	else if (query->stacks > 0)
		add_stacks(blame, &place, query, &row);
	return row;
}

static struct hl_blame_row row_of_site(struct hl_blame *blame, uint32_t link)
{
	return (struct hl_blame_row){
		.place = frame_to_show(
			blame, hl_stacks_node(blame->stacks, blame->sites[link - 1].node)->frame, false),
		.costs = costs_of_site(blame, link),
		.node = hl_details_site(blame->details, link - 1)->node,
	};
}

void hl_blame_rank(struct hl_blame *blame, const struct hl_query *query, struct hl_ranking *ranking)
{
	struct selection selection = { .limit = query->rows, .rest = &ranking->others };
	size_t count = query->by_stack ? blame->details->sites.count : blame->places.count;

	*ranking = (struct hl_ranking){ .query = *query };
	for (uint32_t id = 1; id <= count; id++)
		offer(&selection, query, id,
		      (query->by_stack ? costs_of_site(blame, id) : place_at(blame, id)->costs)
		              .of[query->cost]);
	trim(&selection);
	ranking->count = selection.best.count;
	ranking->rows = hl_alloc(ranking->count, sizeof *ranking->rows);
	for (size_t i = 0; i < ranking->count; i++) {
		uint32_t id = selection.best.items[i].id;
		ranking->rows[i] = query->by_stack ? row_of_site(blame, id) : row_of_place(blame, id, query);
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

size_t hl_blame_place_of(struct hl_blame *blame, size_t site)
{
	return facts_of(blame, blame->sites[site].node)->place - 1;
}

struct hl_frame hl_blame_place(const struct hl_blame *blame, size_t place)
{
	return frame_to_show(blame, place_at(blame, place + 1)->frame, place_at(blame, place + 1)->generic);
}

uint32_t hl_blame_place_frame(const struct hl_blame *blame, size_t place)
{
	return place_at(blame, place + 1)->frame;
}

size_t hl_blame_place_count(const struct hl_blame *blame)
{
	return blame->places.count;
}

int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_blame_row *row, enum hl_cost cost)
{
	struct hl_place_key key = hl_place_key_of(&row->place);
	uint32_t id = row->node ? hl_set_find(&blame->details->sites, &row->node)
	                        : hl_set_find(&blame->places, &key);

	if (!id)
		return 0;
	return (row->node ? costs_of_site(blame, id) : place_at(blame, id)->costs).of[cost];
}
