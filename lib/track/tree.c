#include "track/tree.h"

#include "base/hidden.h"
#include "base/memory.h"
#include "store/chunks.h"

struct links {
	uint32_t frame; /* as the unwinder numbers it */
	uint32_t first_child, siblings[2];
};

static struct tree {
	struct hl_table modules, frames, nodes;
	struct hl_array module_ids, frame_ids; /* from the unwinder's numbers to the profile's */
	struct hl_array links;                 /* for each node; those of node 0 lead to the roots */
} tree;

void hl_tree_reset(void)
{
	tree = (struct tree){
		.modules = HL_TABLE(HL_CHUNK_MODULES, struct hl_module_entry),
		.frames = HL_TABLE(HL_CHUNK_FRAMES, struct hl_frame_entry),
		.nodes = HL_TABLE(HL_CHUNK_NODES, struct hl_node_entry),
	};
}

static void *item_in(struct hl_array *array, uint32_t index, size_t item_size)
{
	if (hl_array_fit(array, (size_t)index + 1, item_size))
		return (char *)array->items + index * item_size;
	hl_note_loss(HL_LOSS_MEMORY);
	return NULL;
}

static uint32_t store_module(uint32_t number)
{
	uint32_t *id = item_in(&tree.module_ids, number, sizeof *id);

	if (!id || *id)
		return id ? *id : 0;
	const struct hl_module *module = hl_frames_module(number);
	struct hl_module_entry entry = module->entry;
	entry.path = hl_strings_add(hl_hidden_module_path(module->path));
	entry.build_id = entry.path && *module->build_id ? hl_strings_add(module->build_id) : 0;
	if (entry.path && (entry.build_id || !*module->build_id))
		hl_table_add(&tree.modules, &entry, 1, id);
	return *id;
}

static uint32_t store_frame(uint32_t number)
{
	uint32_t *id = item_in(&tree.frame_ids, number, sizeof *id);

	if (!id || *id)
		return id ? *id : 0;
	if (!hl_lock(&hl_frames_lock)) {
		hl_note_loss(HL_LOSS_BUSY);
		return 0;
	}
	struct hl_frame_entry entry = hl_frames_entry(number);
	if (!entry.module || (entry.module = store_module(entry.module)))
		hl_table_add(&tree.frames, &entry, 1, id);
	hl_unlock(&hl_frames_lock);
	return *id;
}

static uint32_t child_of(uint32_t parent, uint32_t frame)
{
	struct links *fresh = item_in(&tree.links, tree.nodes.count + 1, sizeof *fresh),
		     *links = tree.links.items;

	if (!fresh)
		return 0;
	uint32_t *link = &links[parent].first_child;
	for (uint32_t path = frame; *link; path >>= 1) {
		if (links[*link].frame == frame)
			return *link;
		link = &links[*link].siblings[path & 1];
	}
	struct hl_node_entry entry = { parent, store_frame(frame) };
	if (!entry.frame || !hl_table_add(&tree.nodes, &entry, 1, link))
		return 0;
	fresh->frame = frame;
	return *link;
}

uint32_t hl_tree_marker_node(enum hl_frame_kind marker)
{
	return child_of(0, marker);
}

uint32_t hl_tree_node_of(struct hl_stack *stack, struct hl_level *top)
{
	struct hl_level *level = top;

	while (level > stack->levels && !level->node)
		level--;
	if (!level->node && level->frame) {
		level->node = child_of(0, level->frame);
		if (!level->node)
			return 0;
	}
	for (; level < top; level++) {
		level[1].node = child_of(level->node, level[1].frame);
		if (!level[1].node)
			return 0;
	}
	return level->node;
}

void hl_tree_add_loaded_modules(void)
{
}
