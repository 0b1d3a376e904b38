#include "report/analyse/blame/outline.h"

#include "report/analyse/blame/blame.h"
#include "report/util/figures.h"

#include <sys/param.h>

static const enum hl_cost ranking_costs[] = { HL_COST_HELD_BYTES, HL_COST_LIVE_BYTES,
	                                      HL_COST_ALLOCATED_BYTES };

struct scope_facts {
	double weight;
	int64_t size; /* the scopes worth showing in its subtree, itself included */
	size_t rank;  /* by weight */
	const struct hl_scope_costs *costs;
};

struct outliner {
	const struct hl_threading *threading;
	const struct hl_outline_query *query;
	struct hl_scope_costs *scope_costs;
	struct scope_facts *facts; /* by scope id */
	size_t shown;              /* a scope is shown if its rank is below this */
	struct hl_outline outline;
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
		freed += (double)llabs(hl_threading_scope(outliner->threading, id)->freed_bytes);
		for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++)
			whole[i] += magnitude(&outliner->scope_costs[id].self, ranking_costs[i]);
	}
	for (size_t id = count; id; id--) {
		const struct hl_scope *scope = hl_threading_scope(outliner->threading, id);
		const struct hl_thread_group *thread = &outliner->threading->threads.items[scope->key.thread];
		struct scope_facts *facts = &outliner->facts[id],
				   *parent = &outliner->facts[scope->key.parent];
		facts->costs = &outliner->scope_costs[id];
		for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++)
			facts->weight = MAX(facts->weight, magnitude(&facts->costs->total, ranking_costs[i]) /
			                                           MAX(whole[i], 1));
		facts->weight = MAX(facts->weight, (double)llabs(facts->costs->freed_bytes) / MAX(freed, 1));
		facts->size += facts->size || !hl_costs_are_zero(&facts->costs->self) || scope->freed_bytes ||
		               (query->shows_visits && scope->visits) ||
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

/* A parent ranks before its children. Returns the number of ranked scopes. */
static size_t rank_scopes(struct outliner *outliner)
{
	HL_ARRAY(struct scope_facts *) ranked = { 0 };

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
	const struct hl_scope_costs *scope_costs = outliner->scope_costs;
	struct hl_outline_line rest = { .kind = HL_OUTLINE_REST, .scope = parent, .depth = depth };
	HL_ARRAY(struct scope_facts *) children = { 0 };
	int64_t freed = parent ? hl_threading_scope(outliner->threading, parent)->freed_bytes : 0;

	for (uint32_t id = scope_costs[parent].first_child; id; id = scope_costs[id].next_sibling) {
		struct scope_facts *facts = &outliner->facts[id];
		if (facts->size && facts->rank < outliner->shown) {
			HL_PUSH(children, facts);
		} else if (facts->size) {
			rest.count += parent ? facts->size : 1;
			hl_costs_add(&rest.costs, &scope_costs[id].total);
			rest.freed_bytes = hl_sum(rest.freed_bytes, scope_costs[id].freed_bytes);
		}
	}
	if ((children.count || rest.count) && (freed || !hl_costs_are_zero(&scope_costs[parent].self)))
		HL_PUSH(outliner->outline,
		        { HL_OUTLINE_SELF, parent, depth, scope_costs[parent].self, 0, freed });
	HL_SORT(children, by_costs);
	for (size_t i = 0; i < children.count; i++) {
		uint32_t id = (uint32_t)(children.items[i] - outliner->facts);
		HL_PUSH(outliner->outline, { HL_OUTLINE_SCOPE, id, depth, scope_costs[id].total, 0,
		                             scope_costs[id].freed_bytes });
		if (outliner->query->has_tags)
			add_children(outliner, id, depth + 1);
	}
	if (rest.count)
		HL_PUSH(outliner->outline, rest);
	free(children.items);
}

struct hl_outline hl_outline_of(const struct hl_threading *threading, const struct hl_outline_query *query)
{
	struct outliner outliner = { threading, query, hl_threading_add_up(threading),
		                     .facts = hl_alloc(threading->scopes.count + 1, sizeof *outliner.facts) };

	weigh(&outliner);
	outliner.shown = rank_scopes(&outliner);
	outliner.shown = MIN(outliner.shown, MIN(query->scopes, query->lines));
	do {
		outliner.outline.count = 0;
		add_children(&outliner, 0, 0);
	} while (outliner.outline.count > query->lines && outliner.shown-- > 1);
	free(outliner.facts);
	free(outliner.scope_costs);
	return outliner.outline;
}

struct thread_line {
	uint32_t key[2]; /* a thread and a blamed line */
	struct hl_costs costs;
};

static void offer(struct hl_top_line *best, struct hl_frame frame, const struct hl_costs *costs)
{
	for (size_t i = 0; i < HL_COUNT_OF(ranking_costs); i++) {
		int64_t value = costs->of[ranking_costs[i]];
		bool is_best_so_far = best->value && best->cost == ranking_costs[i];
		if (value && (!is_best_so_far || llabs(value) > llabs(best->value)))
			*best = (struct hl_top_line){ frame, ranking_costs[i], value };
		if (value || is_best_so_far)
			return;
	}
}

struct hl_top_line *hl_outline_top_lines(const struct hl_stacks *stacks, const struct hl_threading *threading)
{
	struct hl_top_line *best = hl_alloc(threading->threads.count, sizeof *best);
	struct hl_set sums = HL_SET(uint32_t[2], struct thread_line);
	struct hl_site_table *sites = hl_sites_new(HL_SPACE_HEAP);

	for (size_t id = 1; id <= threading->sites.count; id++) {
		const struct hl_site *site = hl_set_at(&threading->sites, id);
		if (site->node)
			hl_sites_add(sites, site->node, &site->costs);
	}
	struct hl_blame *blame = hl_blame_new(stacks, sites);
	for (size_t id = 1; id <= threading->sites.count; id++) {
		const struct hl_site *site = hl_set_at(&threading->sites, id);
		if (!site->node)
			continue;
		uint32_t key[] = { hl_threading_scope(threading, site->scope)->key.thread,
			           (uint32_t)hl_blame_line_of(blame,
			                                      hl_set_find(&sites->sites, &site->node) - 1) };
		hl_costs_add(&((struct thread_line *)hl_set_entry(&sums, key))->costs, &site->costs);
	}
	for (size_t id = 1; id <= sums.count; id++) {
		const struct thread_line *sum = hl_set_at(&sums, id);
		offer(&best[sum->key[0]], hl_blame_line(blame, sum->key[1]), &sum->costs);
	}
	hl_blame_free(blame);
	hl_sites_free(sites);
	hl_set_clear(&sums);
	return best;
}
