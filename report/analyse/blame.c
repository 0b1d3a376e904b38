#include "report/analyse/blame.h"

#include "report/analyse/runtime.h"
#include "report/util/figures.h"

struct place {
	struct hl_frame key;
	struct hl_costs costs;
};

struct frame_facts {
	uint32_t place; /* 0 until the frame is looked at */
	bool runtime;
};

struct hl_blame {
	const struct hl_stacks *stacks;
	const struct hl_details *details;
	struct hl_set places;
	struct frame_facts *frames; /* by frame id */
	uint32_t *blamed;           /* a node for each site */
};

/* A site on its way outwards, in the search for a place's callers. */
struct walker {
	uint32_t node;
	int64_t cost;
};

struct walkers {
	struct walker *items;
	size_t count, capacity;
	bool in_runtime; /* their stacks have nothing else, so it is not skipped */
};

static struct place *place_at(const struct hl_blame *blame, size_t id)
{
	return hl_set_at(&blame->places, id);
}

static const struct frame_facts *facts_of(struct hl_blame *blame, uint32_t node)
{
	uint32_t id = hl_stacks_node(blame->stacks, node)->frame;
	struct frame_facts *facts = &blame->frames[id];

	if (!facts->place) {
		struct hl_frame key = *hl_stacks_frame(blame->stacks, id);
		facts->runtime = hl_frame_is_runtime(&key);
		key.inlined = false;
		if (key.function)
			key.address = 0;
		facts->place = hl_set_add(&blame->places, &key);
	}
	return facts;
}

static uint32_t skip_runtime(struct hl_blame *blame, uint32_t node)
{
	while (node && facts_of(blame, node)->runtime)
		node = hl_stacks_node(blame->stacks, node)->parent;
	return node;
}

static uint32_t blamed_node(struct hl_blame *blame, uint32_t innermost)
{
	uint32_t node = skip_runtime(blame, innermost);

	/* The runtime also allocates for itself. */
	if (!node || hl_stacks_frame(blame->stacks, hl_stacks_node(blame->stacks, node)->frame)->marker)
		return innermost;
	return node;
}

struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_details *details)
{
	struct hl_blame *blame = hl_alloc(1, sizeof *blame);

	*blame = (struct hl_blame){
		.stacks = stacks,
		.details = details,
		.places = HL_SET(struct hl_frame, struct place),
		.frames = hl_alloc(stacks->frames.count + 1, sizeof *blame->frames),
		.blamed = hl_alloc(details->sites.count, sizeof *blame->blamed),
	};
	for (size_t i = 0; i < details->sites.count; i++) {
		const struct hl_site *site = hl_details_site(details, i);
		blame->blamed[i] = blamed_node(blame, site->node);
		hl_costs_add(&place_at(blame, facts_of(blame, blame->blamed[i])->place)->costs, &site->costs);
	}
	return blame;
}

void hl_blame_free(struct hl_blame *blame)
{
	hl_set_clear(&blame->places);
	free(blame->frames);
	free(blame->blamed);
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
		walker->node = hl_stacks_node(blame->stacks, walker->node)->parent;
		if (!walkers->in_runtime)
			walker->node = skip_runtime(blame, walker->node);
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

static void fill_row(struct hl_blame *blame, uint32_t place, enum hl_cost cost, struct hl_blame_row *row)
{
	struct walkers walkers = { .in_runtime = hl_frame_is_runtime(&place_at(blame, place)->key) };

	*row = (struct hl_blame_row){ .place = place_at(blame, place)->key,
		                      .costs = place_at(blame, place)->costs };
	for (size_t i = 0; i < blame->details->sites.count; i++) {
		int64_t own = hl_details_site(blame->details, i)->costs.of[cost];
		if (own > 0 && facts_of(blame, blame->blamed[i])->place == place) {
			HL_PUSH(walkers, { blame->blamed[i], own });
			row->by_all = hl_sum(row->by_all, own);
		}
	}
	while (row->caller_count < HL_BLAME_CALLERS) {
		int64_t share;
		uint32_t caller = step_outwards(blame, &walkers, &share);
		/* Where the ways fan out, a longer chain would speak for little of the cost. */
		if (!caller || (row->caller_count && share < row->by_callers / 2))
			break;
		row->callers[row->caller_count++] = place_at(blame, caller)->key;
		row->by_callers = share;
	}
	free(walkers.items);
}

struct ranked {
	uint32_t place;
	int64_t cost;
};

static int costliest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->cost != b->cost ? HL_COMPARE(b->cost, a->cost) : HL_COMPARE(a->place, b->place);
}

void hl_blame_rank(struct hl_blame *blame, enum hl_cost cost, struct hl_ranking *ranking)
{
	HL_ARRAY(struct ranked) order = { 0 };

	*ranking = (struct hl_ranking){ 0 };
	for (uint32_t id = 1; id <= blame->places.count; id++)
		if (place_at(blame, id)->costs.of[cost] > 0)
			HL_PUSH(order, { id, place_at(blame, id)->costs.of[cost] });
	HL_SORT(order, costliest_first);
	for (size_t i = 0; i < order.count; i++) {
		if (i < HL_BLAME_ROWS) {
			fill_row(blame, order.items[i].place, cost, &ranking->rows[ranking->count++]);
		} else {
			ranking->other_places++;
			ranking->other_cost = hl_sum(ranking->other_cost, order.items[i].cost);
		}
	}
	free(order.items);
}

int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_frame *place, enum hl_cost cost)
{
	uint32_t id = hl_set_find(&blame->places, place);

	return id ? place_at(blame, id)->costs.of[cost] : 0;
}
