#include "report/analyse/diff/diff.h"

#include "report/analyse/diff/relocate.h"
#include "report/util/progress.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

/* The sites of one side, in a linked list for each diff key. A link is a site's index + 1. */
struct diff_side {
	const struct hl_site_table *table;
	uint32_t *first, *next;                   /* by key, and by site */
	HL_ARRAY(const struct hl_site *) changed; /* of the key at hand */
};

struct differ {
	struct hl_stacks *stacks;
	struct hl_diff_keys *keys;
	struct hl_relocator relocator;
	struct diff_side sides[HL_SIDES];
	size_t key_count;
	struct hl_frame_ids frames, other_frames;
	HL_ARRAY(struct hl_frame) shared; /* what the changed stacks of the key at hand have in common */
	uint32_t *shown;                  /* by key: the stack that stands for it */
};

static void list_by_key(struct differ *differ)
{
	differ->key_count = 0;
	for (struct diff_side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		size_t count = side->table->sites.count;
		side->next = hl_alloc(count, sizeof *side->next);
		for (size_t i = 0; i < count; i++) {
			side->next[i] = hl_diff_key_of(differ->keys, hl_sites_at(side->table, i)->node);
			differ->key_count = MAX(differ->key_count, (size_t)side->next[i] + 1);
			hl_progress("Matching stacks", i, count);
		}
	}
	for (struct diff_side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		side->first = hl_alloc(differ->key_count, sizeof *side->first);
		for (size_t link = side->table->sites.count; link; link--) {
			uint32_t key = side->next[link - 1];
			side->next[link - 1] = side->first[key];
			side->first[key] = (uint32_t)link;
		}
	}
}

/* NULL unless the side has exactly one site with that key. */
static const struct hl_site *only_site(const struct diff_side *side, size_t key)
{
	uint32_t link = side->first[key];

	return link && !side->next[link - 1] ? hl_sites_at(side->table, link - 1) : NULL;
}

static void learn_new_lines(struct differ *differ)
{
	for (size_t key = 0; key < differ->key_count; key++) {
		const struct hl_site *old = only_site(&differ->sides[HL_OLD], key);
		const struct hl_site *new = only_site(&differ->sides[HL_NEW], key);
		if (old && new)
			hl_relocator_learn(&differ->relocator, old->node, new->node);
	}
}

static void gather(struct diff_side *side, size_t key, struct hl_costs *costs, struct hl_costs *suppressed)
{
	side->changed.count = 0;
	for (uint32_t link = side->first[key]; link; link = side->next[link - 1]) {
		const struct hl_site *site = hl_sites_at(side->table, link - 1);
		struct hl_costs hidden = hl_sites_suppressed_at(side->table, site->node);
		hl_costs_add(costs, &site->costs);
		hl_costs_add(suppressed, &hidden);
		HL_PUSH(side->changed, site);
	}
}

static int by_costs(const void *left, const void *right)
{
	return memcmp(&(*(const struct hl_site *const *)left)->costs,
	              &(*(const struct hl_site *const *)right)->costs, sizeof(struct hl_costs));
}

static size_t count_equal(const struct diff_side *side, size_t start, const struct hl_site *site)
{
	size_t end = start;

	while (end < side->changed.count && by_costs(&side->changed.items[end], &site) == 0)
		end++;
	return end - start;
}

/* A function may allocate on several lines. A site whose very costs the other side has too is not what
 * changed, and is dropped from `changed`. */
static void drop_unchanged(struct diff_side *old, struct diff_side *new)
{
	struct diff_side *sides[HL_SIDES] = { old, new };
	size_t at[HL_SIDES] = { 0 }, kept[HL_SIDES] = { 0 };

	HL_SORT(old->changed, by_costs);
	HL_SORT(new->changed, by_costs);
	while (at[HL_OLD] < old->changed.count || at[HL_NEW] < new->changed.count) {
		bool old_is_next =
			at[HL_NEW] == new->changed.count ||
			(at[HL_OLD] < old->changed.count &&
		         by_costs(&old->changed.items[at[HL_OLD]], &new->changed.items[at[HL_NEW]]) < 0);
		const struct hl_site *next =
			old_is_next ? old->changed.items[at[HL_OLD]] : new->changed.items[at[HL_NEW]];
		size_t equal[HL_SIDES] = { count_equal(old, at[HL_OLD], next),
			                   count_equal(new, at[HL_NEW], next) };
		for (int side = 0; side < HL_SIDES; side++) {
			for (size_t i = 0; equal[side] > equal[!side] && i < equal[side]; i++)
				sides[side]->changed.items[kept[side]++] =
					sides[side]->changed.items[at[side] + i];
			at[side] += equal[side];
		}
	}
	if (kept[HL_OLD] || kept[HL_NEW]) { /* if not, only the suppressed costs have changed */
		old->changed.count = kept[HL_OLD];
		new->changed.count = kept[HL_NEW];
	}
}

/* Removes from the shared frames each line, address or name on which the side's stacks disagree. */
static void keep_common(struct differ *differ, const struct diff_side *side)
{
	for (size_t i = 0; i < side->changed.count; i++) {
		hl_diff_key_frames(differ->keys, side->changed.items[i]->node,
		                   i ? &differ->other_frames : &differ->frames);
		for (size_t level = 0; i && level < differ->shared.count; level++) {
			const struct hl_frame *a =
				hl_stacks_frame(differ->stacks, differ->frames.items[level]);
			const struct hl_frame *b =
				hl_stacks_frame(differ->stacks, differ->other_frames.items[level]);
			struct hl_frame *shared = &differ->shared.items[level];
			shared->generic |= a->function != b->function;
			if (a->line == b->line && a->address == b->address)
				continue;
			shared->line = 0;
			shared->address = shared->absolute = 0;
			shared->old = false;
			if (!hl_diff_keys_compare_names(differ->keys, a))
				*shared = (struct hl_frame){ .module = shared->module };
		}
	}
}

/* The stack at which a diff key's difference is shown. It has a line only where all changed sites agree. */
static uint32_t stack_to_show(struct differ *differ)
{
	struct diff_side *old = &differ->sides[HL_OLD], *new = &differ->sides[HL_NEW];

	if (old->changed.count && new->changed.count && old->changed.count + new->changed.count > 2)
		drop_unchanged(old, new);

	bool is_new = new->changed.count;
	assert(is_new || old->changed.count);
	uint32_t first = (is_new ? new : old)->changed.items[0]->node, node = 0;
	differ->frames.count = 0;
	if (old->changed.count > 1 || new->changed.count > 1)
		hl_diff_key_frames(differ->keys, first, &differ->frames);
	if (!differ->frames.count)
		return is_new ? first : hl_memo_of_stack(&differ->relocator.shown, first);

	differ->shared.count = 0;
	for (size_t level = 0; level < differ->frames.count; level++) {
		uint32_t frame = differ->frames.items[level];
		if (!is_new)
			frame = hl_memo_of_frame(&differ->relocator.shown, frame);
		HL_PUSH(differ->shared, *hl_stacks_frame(differ->stacks, frame));
	}
	keep_common(differ, old);
	keep_common(differ, new);
	for (size_t level = differ->shared.count; level--;)
		node = hl_stacks_add_node(differ->stacks, node,
		                          hl_stacks_add_frame(differ->stacks, &differ->shared.items[level]));
	return node;
}

static void add_difference(struct differ *differ, size_t key, struct hl_site_table *result)
{
	struct hl_costs costs[HL_SIDES] = { 0 }, suppressed[HL_SIDES] = { 0 };

	for (int side = 0; side < HL_SIDES; side++)
		gather(&differ->sides[side], key, &costs[side], &suppressed[side]);
	hl_costs_subtract(&costs[HL_NEW], &costs[HL_OLD]);
	hl_costs_clear(&costs[HL_NEW], result->unknown & HL_COSTS_AT_RSS);
	hl_costs_subtract(&suppressed[HL_NEW], &suppressed[HL_OLD]);
	bool has_suppressed = !hl_costs_are_zero(&suppressed[HL_NEW]);
	if (!has_suppressed && hl_costs_are_zero(&costs[HL_NEW])) {
		const struct diff_side *new = &differ->sides[HL_NEW];
		differ->shown[key] = new->changed.count ? new->changed.items[0]->node : 0;
		return;
	}
	uint32_t stack = stack_to_show(differ);
	const struct diff_side *side = &differ->sides[differ->sides[HL_NEW].changed.count ? HL_NEW : HL_OLD];
	uint32_t group = hl_stacks_node(differ->stacks, side->changed.items[0]->node)->group;
	uint32_t node = differ->shown[key] = hl_stacks_in_group(differ->stacks, stack, group);
	hl_sites_add(result, node, &costs[HL_NEW]);
	if (has_suppressed)
		hl_sites_suppress(result, node, &suppressed[HL_NEW]);
}

static void move_to_shown(void *context, struct hl_site *charge)
{
	struct differ *differ = context;
	uint32_t key = hl_diff_key_of(differ->keys, charge->node);

	if (key < differ->key_count && differ->shown[key])
		charge->node = differ->shown[key];
}

/* Between two runs, threads are matched by their names alone. */
static void subtract_threads(struct differ *differ, struct hl_profile_data *data,
                             const struct hl_profile_data *old)
{
	struct hl_threading *result = hl_threading_new();
	struct hl_threading_join join = { .change = move_to_shown, .context = differ };

	hl_threading_add(result, data->threading, join);
	join.subtracts = true;
	hl_threading_add(result, old->threading, join);
	hl_threading_free(data->threading);
	data->threading = result;
}

static void subtract_space(struct differ *differ, enum hl_space space, struct hl_profile_data *data,
                           const struct hl_profile_data *old_data)
{
	struct hl_site_table *result = data->tables[space], new = *result;

	/* `untested` and `inherited` stay the new side's own, since budgets check each side by itself. */
	hl_sites_subtract_totals(result, old_data->tables[space]);
	result->sites = result->suppressed = HL_SET(uint32_t, struct hl_site);
	result->total = result->suppressed_total = (struct hl_costs){ 0 };
	differ->sides[HL_OLD] = (struct diff_side){ .table = old_data->tables[space] };
	differ->sides[HL_NEW] = (struct diff_side){ .table = &new };
	list_by_key(differ);
	learn_new_lines(differ);
	differ->shown = hl_alloc(differ->key_count, sizeof *differ->shown);
	for (size_t key = 0; key < differ->key_count; key++) {
		add_difference(differ, key, result);
		hl_progress("Comparing", key, differ->key_count);
	}
	if (space == HL_SPACE_HEAP && data->threading)
		subtract_threads(differ, data, old_data);
	free(differ->shown);
	for (struct diff_side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		free(side->first);
		free(side->next);
		free(side->changed.items);
	}
	hl_set_clear(&new.sites);
	hl_set_clear(&new.suppressed);
}

static void subtract_the_rest(struct hl_view *view, const struct hl_view *old)
{
	struct hl_profile_data *data = view->data;

	hl_python_subtract(&data->python, &old->data->python);
	hl_histograms_subtract(&data->histograms, &old->data->histograms);
	for (size_t i = 0; i < old->rule_uses.count; i++) {
		struct hl_rule_use use = old->rule_uses.items[i];
		use.bytes = -use.bytes;
		use.blocks = -use.blocks;
		hl_view_add_rule_use(view, &use, i);
	}
	data->timeline.count = 0;
	hl_dumps_free(&data->dumps);
	hl_profile_data_drop_whole_run(data);
}

void hl_diff_subtract(struct hl_stacks *stacks, struct hl_view *view, struct hl_string_list *warnings)
{
	struct hl_profile_data *data = view->data;
	const struct hl_profile_data *old = view->old->data;
	struct differ differ = { .stacks = stacks };
	struct hl_string_list unmatched = { 0 };

	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		if (!data->tables[space] == !old->tables[space])
			continue;
		hl_string_list_add(&data->caveats, "%s are not compared: the %s run did not record them.",
		                   hl_space_rows[space].title, data->tables[space] ? "old" : "new");
		hl_profile_data_drop_space(data, space);
	}
	differ.keys = hl_diff_keys_new(stacks, (const struct hl_profile_data *[]){ old, data }, &unmatched);
	view->has_unmatched_sites = unmatched.count;
	hl_string_list_add_missing(warnings, &unmatched);
	hl_string_list_free(&unmatched);
	hl_relocator_init(&differ.relocator, stacks, differ.keys);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (data->tables[space])
			subtract_space(&differ, space, data, old);
	subtract_the_rest(view, view->old);
	hl_relocator_free(&differ.relocator);
	hl_diff_keys_free(differ.keys);
	free(differ.frames.items);
	free(differ.other_frames.items);
	free(differ.shared.items);
}
