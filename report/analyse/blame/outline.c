#include "report/analyse/blame/outline.h"

#include "report/analyse/blame/blame.h"
#include "report/util/figures.h"

#include <sys/param.h>

static const enum hl_cost ranking_costs[] = { HL_COST_PEAK_BYTES, HL_COST_LEAKED_BYTES,
	                                      HL_COST_ALLOCATED_BYTES };

struct scope_facts {
	double weight;
	int64_t size; /* the scopes that matter within it, with itself */
	size_t rank;  /* by weight */
	const struct hl_scope_costs *costs;
};

struct outliner {
	const struct hl_threading *threading;
	const struct hl_outline_query *query;
	struct hl_scope_costs *tally;
	struct scope_facts *facts; /* by scope id */
	size_t shown;              /* those of a lower rank are */
	struct hl_outline outline;
};

struct facts_list {
	struct scope_facts **items;
	size_t count, capacity;
};

static double magnitude(const struct hl_costs *costs, enum hl_cost cost)
{
	return (double)llabs(costs->of[cost]);
}

static void weigh(struct outliner *outliner)
{
	const struct hl_outline_query *query = outliner->query;
	size_t count = outliner->threading->scopes.count;
	double whole[HL_COUNT_OF(ranking_costs)] = { 0 }, freed = 0;

	for (size_t id = 1; id <= count; id++) {
		freed += (double)llabs(hl_threading_scope(outliner->threading, id)->mtag.freed_bytes);
		for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++)
			whole[i] += magnitude(&outliner->tally[id].self, ranking_costs[i]);
	}
	for (size_t id = count; id; id--) {
		const struct hl_scope *scope = hl_threading_scope(outliner->threading, id);
		const struct hl_thread_group *thread = &outliner->threading->threads.items[scope->key.thread];
		struct scope_facts *facts = &outliner->facts[id],
				   *parent = &outliner->facts[scope->key.parent];
		facts->costs = &outliner->tally[id];
		for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++)
			facts->weight = MAX(facts->weight, magnitude(&facts->costs->total, ranking_costs[i]) /
			                                           MAX(whole[i], 1));
		facts->weight = MAX(facts->weight, (double)llabs(facts->costs->freed_bytes) / MAX(freed, 1));
		facts->size += facts->size || !hl_costs_are_zero(&facts->costs->self) ||
		               scope->mtag.freed_bytes || (query->shows_visits && scope->visits) ||
		               (!query->hides_idle && (scope->key.parent || thread->count));
		parent->weight = MAX(parent->weight, facts->weight);
		parent->size += facts->size;
	}
}

static int by_weight(const void *left, const void *right)
{
	const struct scope_facts *a = *(struct scope_facts *const *)left,
				 *b = *(struct scope_facts *const *)right;

	return a->weight != b->weight ? HL_COMPARE(b->weight, a->weight) : HL_COMPARE(a, b);
}

static int by_costs(const void *left, const void *right)
{
	const struct scope_facts *a = *(struct scope_facts *const *)left,
				 *b = *(struct scope_facts *const *)right;

	for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++) {
		int order = HL_COMPARE(magnitude(&b->costs->total, ranking_costs[i]),
		                       magnitude(&a->costs->total, ranking_costs[i]));
		if (order)
			return order;
	}
	return HL_COMPARE(a, b);
}

/* A parent ranks before its children. Returns how many have a rank. */
static size_t rank_scopes(struct outliner *outliner)
{
	struct facts_list ranked = { 0 };

	for (size_t id = 1; id <= outliner->threading->scopes.count; id++)
		if (outliner->facts[id].size &&
		    (outliner->query->has_tags || !hl_threading_scope(outliner->threading, id)->key.parent))
			HL_PUSH(ranked, &outliner->facts[id]);
	HL_SORT(ranked, by_weight);
	for (size_t i = 0; i < ranked.count; i++)
		ranked.items[i]->rank = i;
	free(ranked.items);
	return ranked.count;
}

static void add_children(struct outliner *outliner, uint32_t parent, uint32_t depth)
{
	const struct hl_scope_costs *tally = outliner->tally;
	struct hl_outline_line rest = { .kind = HL_OUTLINE_REST, .scope = parent, .depth = depth };
	struct facts_list children = { 0 };
	int64_t freed = parent ? hl_threading_scope(outliner->threading, parent)->mtag.freed_bytes : 0;

	for (uint32_t id = tally[parent].first_child; id; id = tally[id].next_sibling) {
		struct scope_facts *facts = &outliner->facts[id];
		if (facts->size && facts->rank < outliner->shown) {
			HL_PUSH(children, facts);
		} else if (facts->size) {
			rest.count += parent ? facts->size : 1;
			hl_costs_add(&rest.costs, &tally[id].total);
			rest.freed_bytes = hl_sum(rest.freed_bytes, tally[id].freed_bytes);
		}
	}
	if ((children.count || rest.count) && (freed || !hl_costs_are_zero(&tally[parent].self)))
		HL_PUSH(outliner->outline, { HL_OUTLINE_SELF, parent, depth, tally[parent].self, 0, freed });
	HL_SORT(children, by_costs);
	for (size_t i = 0; i < children.count; i++) {
		uint32_t id = (uint32_t)(children.items[i] - outliner->facts);
		HL_PUSH(outliner->outline,
		        { HL_OUTLINE_SCOPE, id, depth, tally[id].total, 0, tally[id].freed_bytes });
		if (outliner->query->has_tags)
			add_children(outliner, id, depth + 1);
	}
	if (rest.count)
		HL_PUSH(outliner->outline, rest);
	free(children.items);
}

struct hl_outline hl_outline_of(const struct hl_threading *threading, const struct hl_outline_query *query)
{
	struct outliner outliner = { threading, query, hl_threading_tally(threading),
		                     .facts = hl_alloc(threading->scopes.count + 1, sizeof *outliner.facts) };

	weigh(&outliner);
	outliner.shown = rank_scopes(&outliner);
	outliner.shown = MIN(outliner.shown, MIN(query->scopes, query->lines));
	do {
		outliner.outline.count = 0;
		add_children(&outliner, 0, 0);
	} while (outliner.outline.count > query->lines && outliner.shown-- > 1);
	free(outliner.facts);
	free(outliner.tally);
	return outliner.outline;
}

struct thread_place {
	uint32_t key[2]; /* a thread and a place */
	struct hl_costs costs;
};

static void offer(struct hl_top_place *best, struct hl_frame place, const struct hl_costs *costs)
{
	for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++) {
		int64_t value = costs->of[ranking_costs[i]];
		bool is_best_so_far = best->value && best->cost == ranking_costs[i];
		if (value && (!is_best_so_far || llabs(value) > llabs(best->value)))
			*best = (struct hl_top_place){ place, ranking_costs[i], value };
		if (value || is_best_so_far)
			return;
	}
}

struct hl_top_place *hl_outline_top_places(const struct hl_stacks *stacks,
                                           const struct hl_threading *threading)
{
	struct hl_top_place *best = hl_alloc(threading->threads.count, sizeof *best);
	struct hl_set sums = HL_SET(uint32_t[2], struct thread_place);
	struct hl_details *sites = hl_details_new();

	for (size_t id = 1; id <= threading->charges.count; id++) {
		const struct hl_site *charge = hl_set_at(&threading->charges, id);
		if (charge->node)
			hl_details_add(sites, charge->node, &charge->costs);
	}
	struct hl_blame *blame = hl_blame_new(stacks, sites);
	for (size_t id = 1; id <= threading->charges.count; id++) {
		const struct hl_site *charge = hl_set_at(&threading->charges, id);
		if (!charge->node)
			continue;
		uint32_t key[] = { hl_threading_scope(threading, charge->scope)->key.thread,
			           (uint32_t)hl_blame_place_of(
					   blame, hl_set_find(&sites->sites, &charge->node) - 1) };
		hl_costs_add(&((struct thread_place *)hl_set_entry(&sums, key))->costs, &charge->costs);
	}
	for (size_t id = 1; id <= sums.count; id++) {
		const struct thread_place *sum = hl_set_at(&sums, id);
		offer(&best[sum->key[0]], hl_blame_place(blame, sum->key[1]), &sum->costs);
	}
	hl_blame_free(blame);
	hl_details_free(sites);
	hl_set_clear(&sums);
	return best;
}
