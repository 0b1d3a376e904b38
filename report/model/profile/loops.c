#include "report/model/profile/loops.h"

/* `path` has the stack's nodes, innermost first. */
static bool repeats(const struct hl_node_entry *const *path, size_t turn)
{
	for (size_t i = 0; i < turn; i++)
		if (path[i]->frame != path[i + turn]->frame)
			return false;
	return true;
}

/* A parent is folded before its children, so only a turn that ends at this very node can be new. The node
 * then becomes a copy of the one that ended the turn before. */
void hl_loops_fold(struct hl_recording *recording)
{
	struct hl_node_entry *nodes = recording->nodes.items;

	for (size_t i = 0; i < recording->nodes.count; i++) {
		const struct hl_node_entry *path[2 * HL_LONGEST_LOOP] = { &nodes[i] };
		size_t length = 1, turn = 1;
		for (; length < sizeof path / sizeof(void *) && path[length - 1]->parent; length++)
			path[length] = &nodes[path[length - 1]->parent - 1];
		while (2 * turn <= length && !repeats(path, turn))
			turn++;
		if (2 * turn <= length)
			nodes[i] = *path[turn];
	}
}
