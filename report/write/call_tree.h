/* call_tree.h: the heap's stacks as a flame graph has them: from main or a thread's function, and without
 * lines. */
#ifndef HL_WRITE_CALL_TREE_H
#define HL_WRITE_CALL_TREE_H

#include "report/model/view.h"
#include "report/write/labels.h"

struct hl_call_label {
	const char *text; /* "name (file)", printable */
	uint32_t kind;    /* enum hl_code_kind */
	uint32_t may_be_startup;
};

struct hl_call {
	struct hl_node key; /* the caller, which has a lower id, and a label */
	bool past_startup;
	int64_t cost; /* of the stacks that end here, less what is suppressed */
};

struct hl_call_tree {
	bool shorten;
	struct hl_strings strings;
	struct hl_set labels, calls;
};

struct hl_call_tree hl_call_tree_new(const struct hl_view *view, enum hl_cost cost, bool shorten);
void hl_call_tree_free(struct hl_call_tree *tree);

static inline struct hl_call *hl_call_at(const struct hl_call_tree *tree, size_t id)
{
	return hl_set_at(&tree->calls, id);
}

static inline const struct hl_call_label *hl_call_label(const struct hl_call_tree *tree, size_t id)
{
	return hl_set_at(&tree->labels, hl_call_at(tree, id)->key.frame);
}

#endif
