#include "report/analyse/diff/diff.h"

#include "report/analyse/diff/relocate.h"
#include "report/util/progress.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

/* The sites of one side, in lists by skeleton. Links are indexes + 1. */
struct side {
	const struct hl_details *details;
	uint32_t *first, *next;
	HL_ARRAY(const struct hl_site *) changed; /* of the skeleton at hand */
};

struct differ {
	struct hl_stacks *stacks;
	struct hl_diff_keys *skeletons;
	struct hl_relocator *relocator;
	struct side sides[HL_SIDES];
	size_t skeleton_count;
	struct hl_frame_ids frames, other_frames;
	HL_ARRAY(struct hl_frame) shared;
	uint32_t *shown; /* by skeleton: the stack that stands for it */
};

static void list_by_skeleton(struct differ *differ)
{
	differ->skeleton_count = 0;
	for (struct side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		size_t count = side->details->sites.count;
		side->next = hl_alloc(count, sizeof *side->next);
		for (size_t i = 0; i < count; i++) {
			side->next[i] =
				hl_diff_key_of(differ->skeletons, hl_details_site(side->details, i)->node);
			differ->skeleton_count = MAX(differ->skeleton_count, (size_t)side->next[i] + 1);
			hl_progress("Matching stacks", i, count);
		}
	}
	for (struct side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		side->first = hl_alloc(differ->skeleton_count, sizeof *side->first);
		for (size_t link = side->details->sites.count; link; link--) {
			uint32_t skeleton = side->next[link - 1];
			side->next[link - 1] = side->first[skeleton];
			side->first[skeleton] = (uint32_t)link;
		}
	}
}

/* NULL unless the side has exactly one with that skeleton. */
static const struct hl_site *only_site(const struct side *side, size_t skeleton)
{
	uint32_t link = side->first[skeleton];

	return link && !side->next[link - 1] ? hl_details_site(side->details, link - 1) : NULL;
}

static void learn_new_lines(struct differ *differ)
{
	for (size_t skeleton = 0; skeleton < differ->skeleton_count; skeleton++) {
		const struct hl_site *old = only_site(&differ->sides[HL_OLD], skeleton);
		const struct hl_site *new = only_site(&differ->sides[HL_NEW], skeleton);
		if (old && new)
			hl_relocator_learn(differ->relocator, old->node, new->node);
	}
}

static void gather(struct side *side, size_t skeleton, struct hl_costs *costs, struct hl_costs *suppressed)
{
	side->changed.count = 0;
	for (uint32_t link = side->first[skeleton]; link; link = side->next[link - 1]) {
		const struct hl_site *site = hl_details_site(side->details, link - 1);
		struct hl_costs hidden = hl_details_suppressed_at(side->details, site->node);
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

static size_t count_equal(const struct side *side, size_t start, const struct hl_site *site)
{
	size_t end = start;

	while (end < side->changed.count && by_costs(&side->changed.items[end], &site) == 0)
		end++;
	return end - start;
}

/* A function may allocate on several lines. Those whose costs the other side has too are not what changed. */
static void drop_unchanged(struct side *old, struct side *new)
{
	struct side *sides[HL_SIDES] = { old, new };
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
	if (kept[HL_OLD] || kept[HL_NEW]) { /* or else only what is suppressed has changed */
		old->changed.count = kept[HL_OLD];
		new->changed.count = kept[HL_NEW];
	}
}

/* Takes from the shared frames whatever the side's stacks disagree on. */
static void blur(struct differ *differ, const struct side *side)
{
	for (size_t i = 0; i < side->changed.count; i++) {
		hl_diff_key_frames(differ->skeletons, side->changed.items[i]->node,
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
			if (!hl_diff_keys_compare_names(differ->skeletons, a))
				*shared = (struct hl_frame){ .module = shared->module };
		}
	}
}

/* The stack that a skeleton's difference is shown at: no more exact than what is known of the change. */
static uint32_t stack_to_show(struct differ *differ)
{
	struct side *old = &differ->sides[HL_OLD], *new = &differ->sides[HL_NEW];

	if (old->changed.count && new->changed.count && old->changed.count + new->changed.count > 2)
		drop_unchanged(old, new);

	bool is_new = new->changed.count;
	assert(is_new || old->changed.count);
	uint32_t first = (is_new ? new : old)->changed.items[0]->node, node = 0;
	differ->frames.count = 0;
	if (old->changed.count > 1 || new->changed.count > 1)
		hl_diff_key_frames(differ->skeletons, first, &differ->frames);
	if (!differ->frames.count)
		return is_new ? first : hl_relocate_stack(differ->relocator, first);

	differ->shared.count = 0;
	for (size_t level = 0; level < differ->frames.count; level++) {
		uint32_t frame = differ->frames.items[level];
		if (!is_new)
			frame = hl_relocate_frame(differ->relocator, frame);
		HL_PUSH(differ->shared, *hl_stacks_frame(differ->stacks, frame));
	}
	blur(differ, old);
	blur(differ, new);
	for (size_t level = differ->shared.count; level--;)
		node = hl_stacks_add_node(differ->stacks, node,
		                          hl_stacks_add_frame(differ->stacks, &differ->shared.items[level]));
	return node;
}

static void add_skeleton(struct differ *differ, size_t skeleton, struct hl_details *result)
{
	struct hl_costs costs[HL_SIDES] = { 0 }, suppressed[HL_SIDES] = { 0 };

	for (int side = 0; side < HL_SIDES; side++)
		gather(&differ->sides[side], skeleton, &costs[side], &suppressed[side]);
	hl_costs_subtract(&costs[HL_NEW], &costs[HL_OLD]);
	hl_costs_subtract(&suppressed[HL_NEW], &suppressed[HL_OLD]);
	bool hides = !hl_costs_are_zero(&suppressed[HL_NEW]);
	if (!hides && hl_costs_are_zero(&costs[HL_NEW])) {
		const struct side *new = &differ->sides[HL_NEW];
		differ->shown[skeleton] = new->changed.count ? new->changed.items[0]->node : 0;
		return;
	}
	uint32_t node = differ->shown[skeleton] = stack_to_show(differ);
	hl_details_add(result, node, &costs[HL_NEW]);
	if (hides)
		hl_details_add(hl_details_part(&result->suppressed), node, &suppressed[HL_NEW]);
}

static void replace_sites(struct hl_details *details, struct hl_details *from)
{
	struct hl_set sites = details->sites;
	struct hl_details *suppressed = details->suppressed;

	details->sites = from->sites;
	details->total = from->total;
	details->suppressed = from->suppressed;
	from->sites = sites;
	from->suppressed = suppressed;
	hl_details_free(from);
}

static void move_to_shown(void *context, struct hl_site *charge)
{
	struct differ *differ = context;
	uint32_t skeleton = hl_diff_key_of(differ->skeletons, charge->node);

	if (skeleton < differ->skeleton_count && differ->shown[skeleton])
		charge->node = differ->shown[skeleton];
}

/* Between two runs, only its name tells a thread. */
static void subtract_threads(struct differ *differ, struct hl_details *details, const struct hl_details *old)
{
	struct hl_threading *result = hl_threading_new();
	struct hl_threading_join join = { .step = move_to_shown, .context = differ };

	hl_threading_add(result, details->threading, join);
	join.subtracts = true;
	hl_threading_add(result, old->threading, join);
	hl_threading_free(details->threading);
	details->threading = result;
}

static void subtract_sites(struct differ *differ, struct hl_details *details, const struct hl_details *old)
{
	struct hl_details *result = hl_details_new();

	differ->sides[HL_OLD] = (struct side){ .details = old };
	differ->sides[HL_NEW] = (struct side){ .details = details };
	list_by_skeleton(differ);
	learn_new_lines(differ);
	differ->shown = hl_alloc(differ->skeleton_count, sizeof *differ->shown);
	for (size_t skeleton = 0; skeleton < differ->skeleton_count; skeleton++) {
		add_skeleton(differ, skeleton, result);
		hl_progress("Comparing", skeleton, differ->skeleton_count);
	}
	if (details->threading)
		subtract_threads(differ, details, old);
	free(differ->shown);
	for (struct side *side = differ->sides; side < differ->sides + HL_SIDES; side++) {
		free(side->first);
		free(side->next);
		free(side->changed.items);
	}
	replace_sites(details, result);
	details->unknown |= old->unknown;
	hl_costs_subtract(&details->filter.whole, &old->filter.whole);
}

static void subtract_the_rest(struct hl_details *details, const struct hl_details *old)
{
	hl_python_subtract(&details->python, &old->python);
	hl_histograms_subtract(&details->histograms, &old->histograms);
	for (size_t i = 0; i < old->rule_uses.count; i++) {
		struct hl_rule_use use = old->rule_uses.items[i];
		use.bytes = -use.bytes;
		use.blocks = -use.blocks;
		hl_details_add_rule_use(details, &use, i);
	}
	details->timeline.count = 0;
	hl_dumps_free(&details->dumps);
	hl_stack_usage_free(&details->depths);
	hl_history_free(&details->history);
	memset(details->residency, 0, sizeof details->residency);
}

void hl_diff_subtract(struct hl_stacks *stacks, struct hl_details *details, const struct hl_details *old,
                      struct hl_string_list *warnings)
{
	struct differ differ = { .stacks = stacks };
	struct hl_string_list unmatched = { 0 };
	struct hl_costs old_whole = hl_details_whole(old);

	details->exact = hl_details_whole(details);
	hl_costs_subtract(&details->exact, &old_whole);
	details->is_sampled |= old->is_sampled;
	if (details->mappings && !old->mappings) {
		hl_string_list_add(&details->notes,
		                   "Mappings are not compared: the old run did not record them.");
		hl_details_free(details->mappings);
		details->mappings = NULL;
	} else if (!details->mappings && old->mappings) {
		hl_string_list_add(&details->notes,
		                   "Mappings are not compared: the new run did not record them.");
	}
	differ.skeletons =
		hl_diff_keys_new(stacks, (const struct hl_details *[]){ old, details }, &unmatched);
	details->unmatched = unmatched.count;
	hl_string_list_add_missing(warnings, &unmatched);
	hl_string_list_free(&unmatched);
	differ.relocator = hl_relocator_new(stacks, differ.skeletons);
	subtract_sites(&differ, details, old);
	if (details->mappings && old->mappings)
		subtract_sites(&differ, details->mappings, old->mappings);
	subtract_the_rest(details, old);
	hl_relocator_free(differ.relocator);
	hl_diff_keys_free(differ.skeletons);
	free(differ.frames.items);
	free(differ.other_frames.items);
	free(differ.shared.items);
}
