/* A site's weight is its greatest share of any cost at any moment, and a node's is the sum of the sites below
 * it. If the page has no room for all nodes, those under some weight (the cut) are left out. A stack that
 * loses nodes keeps its heavy callers, then has a gap, and then its blamed frame. So the totals and the costs
 * of blamed lines stay exact. */
#include "report/write/html/stacks.h"

#include "report/analyse/blame/blame.h"
#include "report/util/figures.h"
#include "report/write/html/cost_columns.h"

#include <sys/param.h>

#define LEAST_CUT 1e-7
#define CUT_FACTOR 2
#define HEAVIEST HL_COST_COUNT /* no node weighs more */

/* Frame ids that stand for calls left out. */
#define GAP UINT32_MAX
#define RUNTIME_GAP (UINT32_MAX - 1)

struct kept_node {
	struct hl_node key; /* the parent is a kept node's id; the frame is the model's id */
	double weight;
};

struct kept_site {
	uint32_t node, blamed_line, group, is_estimate;
};

struct pruner {
	const struct hl_html_sites *from;
	struct hl_blame *blame;
	double *weights; /* by node */
	/* by node: the kept node that it became, or else that of its nearest kept caller */
	uint32_t *nearest;
	uint32_t *site_of; /* by the index of the model's site: the id of the kept site */

	/* What the current cut keeps. */
	struct hl_set nodes, sites;
	struct hl_cost_columns columns;
	size_t shortened;
};

static double share(int64_t part, double whole)
{
	return whole > 0 ? (double)llabs(part) / whole : 0;
}

/* By site: the most bytes that it held at any moment. To be freed. */
static int64_t *most_held(const struct hl_html_sites *sites)
{
	size_t count = sites->table->sites.count;
	int64_t *live = hl_alloc(count, sizeof *live), *most = hl_alloc(count, sizeof *most);

	for (size_t i = 0; i < sites->history->changes.count; i++) {
		const struct hl_change *change = &sites->history->changes.items[i];
		uint32_t id = hl_sites_find_change(sites->table, change);
		if (id) {
			live[id - 1] = hl_sum(live[id - 1], change->site.costs.of[HL_COST_LIVE_BYTES]);
			most[id - 1] = MAX(most[id - 1], live[id - 1]);
		}
	}
	free(live);
	return most;
}

static double *weigh(const struct hl_html_sites *sites)
{
	const struct hl_site_table *table = sites->table;
	double *weights = hl_alloc(sites->stacks->nodes.count + 1, sizeof *weights);
	double sums[HL_COST_COUNT] = { 0 }, sum_held = 0;
	int64_t *held = most_held(sites);

	for (size_t i = 0; i < table->sites.count; i++) {
		struct hl_costs net = hl_sites_net_costs(table, hl_sites_at(table, i));
		for (int cost = 0; cost < HL_COST_COUNT; cost++)
			sums[cost] += (double)llabs(net.of[cost]);
		sum_held += (double)held[i];
	}
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		struct hl_costs net = hl_sites_net_costs(table, site);
		double weight = share(held[i], sum_held);
		for (int cost = 0; cost < HL_COST_COUNT; cost++)
			if (hl_cost_rows[cost].word)
				weight = MAX(weight, share(net.of[cost], sums[cost]));
		weights[site->node] = MAX(weight, LEAST_CUT / HEAVIEST); /* 0 marks an unused node */
	}
	for (size_t node = sites->stacks->nodes.count; node; node--)
		weights[hl_stacks_node(sites->stacks, (uint32_t)node)->parent] += weights[node];
	free(held);
	return weights;
}

static uint32_t keep_node(struct pruner *pruner, uint32_t parent, uint32_t frame, double weight)
{
	uint32_t id = hl_set_add(&pruner->nodes, &(struct hl_node){ parent, .frame = frame });

	((struct kept_node *)hl_set_at(&pruner->nodes, id))->weight += weight;
	return id;
}

static uint32_t row_of_change(const void *context, const struct hl_change *change)
{
	const struct pruner *pruner = context;
	uint32_t id = hl_sites_find_change(pruner->from->table, change);

	return id ? pruner->site_of[id - 1] : 0;
}

static void keep_site(struct pruner *pruner, size_t index, double cut)
{
	const struct hl_site_table *table = pruner->from->table;
	const struct hl_site *site = hl_sites_at(table, index);
	uint32_t blamed = hl_blame_node_of(pruner->blame, index);
	struct kept_site key = { pruner->nearest[site->node],
		                 (uint32_t)hl_blame_line_of(pruner->blame, index),
		                 hl_stacks_node(pruner->from->stacks, site->node)->group,
		                 hl_stacks_is_estimate(pruner->from->stacks, site->node) };
	struct hl_costs suppressed = hl_sites_suppressed_at(table, site->node);
	double weight = pruner->weights[site->node];

	if (weight < cut) {
		pruner->shortened++;
		if (pruner->weights[blamed] >= cut)
			key.node = keep_node(pruner, key.node, RUNTIME_GAP, 0);
		else
			key.node = keep_node(pruner, keep_node(pruner, key.node, GAP, 0),
			                     hl_stacks_node(pruner->from->stacks, blamed)->frame, weight);
	}
	pruner->site_of[index] = hl_set_add(&pruner->sites, &key);
	hl_cost_columns_add(&pruner->columns, pruner->site_of[index], &site->costs, &suppressed);
}

/* Keeps what weighs at least `cut`. False as soon as `room` is exceeded. Call drop_kept either way. */
static bool keep(struct pruner *pruner, double cut, size_t room)
{
	const struct hl_html_sites *from = pruner->from;
	uint32_t *nearest = pruner->nearest;
	size_t heavy = 0;

	pruner->nodes = HL_SET(struct hl_node, struct kept_node);
	pruner->sites = HL_SET(struct kept_site, struct kept_site);
	pruner->columns = hl_cost_columns_new();
	pruner->shortened = 0;
	for (size_t node = 1; node <= from->stacks->nodes.count; node++)
		heavy += pruner->weights[node] > 0 && pruner->weights[node] >= cut;
	if (heavy > room)
		return false;
	for (uint32_t id = 1; id <= from->stacks->nodes.count; id++) {
		const struct hl_node *node = hl_stacks_node(from->stacks, id);
		double weight = pruner->weights[id];
		nearest[id] = nearest[node->parent];
		if (weight > 0 && weight >= cut)
			nearest[id] = keep_node(pruner, nearest[id], node->frame, weight);
	}
	for (size_t i = 0; i < from->table->sites.count; i++) {
		keep_site(pruner, i, cut);
		if (pruner->nodes.count + pruner->sites.count > room)
			return false;
	}
	if (from->history->moments.count)
		hl_cost_columns_add_history(&pruner->columns, from->history, row_of_change, pruner);
	return pruner->nodes.count + pruner->sites.count + pruner->columns.changes.count <= room;
}

static void drop_kept(struct pruner *pruner)
{
	hl_set_clear(&pruner->nodes);
	hl_set_clear(&pruner->sites);
	hl_cost_columns_free(&pruner->columns);
}

/* Node ids are written as differences, which are small and so compress well. */
static void write_kept(const struct pruner *pruner, struct hl_html_names *names, struct hl_emitter *out)
{
	size_t most = MAX(pruner->nodes.count, pruner->sites.count);
	int64_t *steps = hl_alloc(most, sizeof *steps), *lines = hl_alloc(most, sizeof *lines), before = 0;

	for (size_t id = 1; id <= pruner->nodes.count; id++) {
		const struct kept_node *node = hl_set_at(&pruner->nodes, id);
		uint32_t frame = node->key.frame;
		steps[id - 1] = (int64_t)id - node->key.parent;
		if (frame == GAP || frame == RUNTIME_GAP)
			lines[id - 1] = hl_html_gap_line(names, frame == RUNTIME_GAP);
		else
			lines[id - 1] = hl_html_line_of(names, hl_stacks_frame(pruner->from->stacks, frame),
			                                node->weight);
	}
	hl_emit_ints(out, "node_steps_up", steps, pruner->nodes.count);
	hl_emit_ints(out, "node_lines", lines, pruner->nodes.count);
	for (size_t id = 1; id <= pruner->sites.count; id++) {
		const struct kept_site *site = hl_set_at(&pruner->sites, id);
		struct hl_frame blamed = hl_blame_line(pruner->blame, site->blamed_line);
		steps[id - 1] = site->node - before;
		before = site->node;
		lines[id - 1] = hl_html_line_of(names, &blamed, 0);
	}
	hl_emit_ints(out, "site_steps", steps, pruner->sites.count);
	hl_emit_ints(out, "site_blamed_lines", lines, pruner->sites.count);
	if (pruner->from->table->space != HL_SPACE_HEAP) {
		for (size_t id = 1; id <= pruner->sites.count; id++)
			lines[id - 1] = ((const struct kept_site *)hl_set_at(&pruner->sites, id))->group;
		hl_emit_ints(out, "site_groups", lines, pruner->sites.count);
	}
	bool has_estimates = false;
	for (size_t id = 1; id <= pruner->sites.count; id++) {
		lines[id - 1] = ((const struct kept_site *)hl_set_at(&pruner->sites, id))->is_estimate;
		has_estimates |= lines[id - 1] != 0;
	}
	if (has_estimates)
		hl_emit_ints(out, "site_estimates", lines, pruner->sites.count);
	hl_cost_columns_write(&pruner->columns, pruner->from->table, out);
	free(steps);
	free(lines);
}

size_t hl_html_write_stacks(const struct hl_html_sites *sites, struct hl_html_names *names,
                            struct hl_emitter *out)
{
	struct pruner pruner = { sites, hl_blame_new(sites->stacks, sites->table), weigh(sites),
		                 .nearest = hl_alloc(sites->stacks->nodes.count + 1, sizeof(uint32_t)),
		                 .site_of = hl_alloc(sites->table->sites.count, sizeof(uint32_t)) };
	double cut = 0;

	while (!keep(&pruner, cut, cut > HEAVIEST ? SIZE_MAX : sites->room)) {
		drop_kept(&pruner);
		cut = MAX(cut * CUT_FACTOR, LEAST_CUT);
	}
	write_kept(&pruner, names, out);
	hl_emit_int(out, "shortened", (int64_t)pruner.shortened);
	hl_emit_int(out, "stacks", (int64_t)sites->table->sites.count);
	hl_emit_real(out, "cut", cut);
	drop_kept(&pruner);
	hl_blame_free(pruner.blame);
	free(pruner.weights);
	free(pruner.nearest);
	free(pruner.site_of);
	return pruner.shortened;
}
