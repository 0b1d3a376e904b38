#include "report/write/call_tree.h"

#include "report/analyse/blame/runtime.h"
#include "report/model/stack_memo.h"
#include "report/util/escape.h"
#include "report/util/path.h"

/* Frames with the same text share a label, even if their lines or addresses differ. */
static uint32_t label_of_frame(void *context, const struct hl_frame *frame)
{
	struct hl_call_tree *tree = context;
	char *raw = hl_function_name(frame, tree->shorten);

	if (frame->file)
		hl_append(&raw, " (%s)", hl_path_source_name(frame->file));
	const char *text = hl_intern_and_free(&tree->strings, hl_escape_unprintable(raw, SIZE_MAX));
	struct hl_call_label label = { text, hl_code_kind_of(frame), hl_frame_may_be_startup(frame) };
	uint32_t id = hl_set_add(&tree->labels, &label.text);
	*(struct hl_call_label *)hl_set_at(&tree->labels, id) = label;
	free(raw);
	return id;
}

/* The first call past the startup frames becomes a root. */
static uint32_t call_of_stack(void *context, uint32_t caller, uint32_t label)
{
	struct hl_call_tree *tree = context;
	bool was_past = caller && hl_call_at(tree, caller)->past_startup;
	bool is_past =
		was_past || !((const struct hl_call_label *)hl_set_at(&tree->labels, label))->may_be_startup;
	uint32_t id = hl_set_add(&tree->calls,
	                         &(struct hl_node){ is_past == was_past ? caller : 0, .frame = label });

	hl_call_at(tree, id)->past_startup = is_past;
	return id;
}

struct hl_call_tree hl_call_tree_new(const struct hl_view *view, enum hl_cost cost, bool shorten)
{
	const struct hl_site_table *table = hl_view_heap(view);
	struct hl_call_tree tree = { .shorten = shorten,
		                     .labels = HL_SET(const char *, struct hl_call_label),
		                     .calls = HL_SET(struct hl_node, struct hl_call) };
	struct hl_stack_memo memo = hl_stack_memo_new(view->stacks, label_of_frame, call_of_stack, &tree);

	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		int64_t own = hl_sites_net_costs(table, site).of[cost];
		if (own) {
			struct hl_call *call = hl_call_at(
				&tree,
				hl_memo_of_stack(&memo, hl_stacks_without_skipped(view->stacks, site->node)));
			call->cost = hl_sum(call->cost, own);
		}
	}
	hl_stack_memo_free(&memo);
	return tree;
}

void hl_call_tree_free(struct hl_call_tree *tree)
{
	hl_set_clear(&tree->calls);
	hl_set_clear(&tree->labels);
	hl_strings_free(&tree->strings);
}
