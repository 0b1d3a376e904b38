#include "report/analyse/leaks/suppress.h"

#include "report/analyse/leaks/built_in.h"
#include "report/analyse/leaks/rules.h"
#include "report/model/stack_memo.h"
#include "report/util/progress.h"

const char *const hl_rule_source_names[] = {
	[HL_RULE_FILE] = "file",
	[HL_RULE_EMBEDDED] = "embedded",
	[HL_RULE_BUILT_IN] = "built-in",
};

struct rule_matcher {
	const struct hl_view *view;
	size_t rule_count; /* the rule_uses with a pattern to match; built-in ones follow them */
};

static void add_rules(struct hl_view *view, struct hl_stacks *stacks, const struct hl_string_list *patterns,
                      enum hl_rule_source source)
{
	struct hl_set seen = HL_SET(const char *, const char *);

	for (size_t i = 0; i < patterns->count; i++) {
		const char *pattern = hl_intern(&stacks->strings, patterns->items[i]);
		if (hl_set_add_new(&seen, &pattern))
			HL_PUSH(view->rule_uses, { .pattern = pattern, .source = source });
	}
	hl_set_clear(&seen);
}

/* A bad line only gets a note: it is compiled into the program, so the user may be unable to mend it. */
static void add_embedded_rules(struct hl_view *view, struct hl_stacks *stacks)
{
	struct hl_string_list patterns = { 0 };
	struct hl_error error;

	for (size_t i = 0; i < view->data->suppressions.count; i++)
		if (hl_rules_parse(view->data->suppressions.items[i], "the program's own suppressions",
		                   &patterns, &error) > 0)
			hl_string_list_add(&view->data->caveats, "Not used from %s.", error.message);
	add_rules(view, stacks, &patterns, HL_RULE_EMBEDDED);
	hl_string_list_free(&patterns);
}

/* The index + 1 of the first rule that matches the frame, or 0. */
static uint32_t rule_of_frame(void *context, const struct hl_frame *frame)
{
	const struct rule_matcher *matcher = context;

	for (uint32_t i = 0; i < matcher->rule_count; i++) {
		const char *pattern = matcher->view->rule_uses.items[i].pattern;
		if (hl_rule_matches(pattern, frame->function) || hl_rule_matches(pattern, frame->file) ||
		    hl_rule_matches(pattern, frame->module))
			return i + 1;
	}
	return 0;
}

static uint32_t innermost_rule(void *context, uint32_t of_caller, uint32_t of_frame)
{
	(void)context;
	return of_frame ? of_frame : of_caller;
}

static void hide(struct hl_view *view, const struct hl_site *site, struct hl_rule_use use, size_t hint)
{
	struct hl_costs hidden = { 0 };

	use.bytes = hidden.of[HL_COST_LIVE_BYTES] = site->costs.of[HL_COST_LIVE_BYTES];
	use.blocks = hidden.of[HL_COST_LIVE_BLOCKS] = site->costs.of[HL_COST_LIVE_BLOCKS];
	hl_sites_suppress(hl_view_heap(view), site->node, &hidden);
	hl_view_add_rule_use(view, &use, hint);
}

void hl_suppress(const struct hl_suppress_options *options, struct hl_stacks *stacks, struct hl_view *view)
{
	const struct hl_site_table *heap = hl_view_heap(view);

	if (!hl_sites_know(heap, HL_COST_LIVE_BYTES))
		return;
	add_rules(view, stacks, &options->patterns, HL_RULE_FILE);
	if (!options->no_embedded)
		add_embedded_rules(view, stacks);

	struct rule_matcher matcher = { view, view->rule_uses.count };
	struct hl_stack_memo memo = hl_stack_memo_new(stacks, rule_of_frame, innermost_rule, &matcher);
	for (size_t i = 0; i < heap->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(heap, i);
		if (!site->costs.of[HL_COST_LIVE_BYTES] && !site->costs.of[HL_COST_LIVE_BLOCKS])
			continue;
		uint32_t rule = matcher.rule_count ? hl_memo_of_stack(&memo, site->node) : 0;
		const char *kind =
			rule || options->no_built_in ? NULL : hl_built_in_suppression(stacks, site->node);
		if (rule)
			hide(view, site, view->rule_uses.items[rule - 1], rule - 1);
		else if (kind)
			hide(view, site,
			     (struct hl_rule_use){ .pattern = hl_intern(&stacks->strings, kind),
			                           .source = HL_RULE_BUILT_IN },
			     matcher.rule_count);
		hl_progress("Matching suppressions", i, heap->sites.count);
	}
	hl_stack_memo_free(&memo);
}
