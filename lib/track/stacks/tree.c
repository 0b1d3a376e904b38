#include "track/stacks/tree.h"

#include "base/hidden.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/symbols.h"
#include "common/sys/strbuf.h"
#include "python/functions.h"
#include "store/chunks.h"

struct links {
	uint32_t frame; /* as the unwinder numbers it */
	uint32_t first_child, siblings[2];
};

struct stored_module {
	uint64_t location, file; /* hashes: of where it is loaded, and of its path and content */
};

static struct tree {
	struct hl_chunk_table modules, functions, frames, nodes;
	/* From the numbers of unwind/frames.h and python/functions.h to the profile's ids. */
	struct hl_array module_ids, function_ids, string_ids, frame_ids;
	struct hl_array stored_modules; /* by id */
	struct hl_array links;          /* for each node; those of node 0 lead to the roots */
} tree;

void hl_tree_reset(void)
{
	tree = (struct tree){
		.modules = HL_TABLE(HL_CHUNK_MODULES, struct hl_module_entry),
		.functions = HL_TABLE(HL_CHUNK_FUNCTIONS, struct hl_function_entry),
		.frames = HL_TABLE(HL_CHUNK_FRAMES, struct hl_frame_entry),
		.nodes = HL_TABLE(HL_CHUNK_NODES, struct hl_node_entry),
		.links.use = HL_MEMORY_WITHHELD,
	};
}

static void *item_in(struct hl_array *array, uint32_t index, size_t item_size)
{
	if (hl_array_fit(array, (size_t)index + 1, item_size))
		return (char *)array->items + index * item_size;
	hl_note_loss(HL_LOSS_MEMORY);
	return NULL;
}

/* The id of a stored module that has these hashes, or 0. A `file` of 0 matches any. */
static uint32_t find_module(uint64_t location, uint64_t file)
{
	const struct stored_module *stored = tree.stored_modules.items;

	for (uint32_t id = tree.modules.count; id; id--)
		if (stored[id].location == location && (!file || stored[id].file == file))
			return id;
	return 0;
}

static uint32_t add_module(const struct hl_loaded_module *module)
{
	struct hl_module_entry entry = module->entry;
	uint64_t location = hl_object_identity(module->object.map),
		 content = *module->build_id ? 0 : entry.file_mtime_ns + entry.file_size;
	uint64_t file = hl_hash_string(hl_hash_string(content, module->build_id), module->path) | 1;
	uint32_t id = find_module(location, file);
	struct stored_module *stored =
		id ? NULL : item_in(&tree.stored_modules, tree.modules.count + 1, sizeof *stored);

	if (!stored)
		return id;
	*stored = (struct stored_module){ location, file };
	entry.path = hl_strings_add(hl_hidden_module_path(module->path));
	entry.build_id = entry.path && *module->build_id ? hl_strings_add(module->build_id) : 0;
	if (entry.path && (entry.build_id || !*module->build_id))
		hl_table_add(&tree.modules, &entry, 1, &id);
	return id;
}

static uint32_t store_module(uint32_t number)
{
	uint32_t *id = item_in(&tree.module_ids, number, sizeof *id);

	if (id && !*id)
		*id = add_module(hl_frames_module(number));
	return id ? *id : 0;
}

static uint32_t store_string(uint32_t number)
{
	uint32_t *id = item_in(&tree.string_ids, number, sizeof *id);

	if (id && !*id)
		*id = hl_strings_add(hl_functions_string(number));
	return id ? *id : 0;
}

static uint32_t store_function(uint32_t number)
{
	uint32_t *id = item_in(&tree.function_ids, number, sizeof *id);

	if (id && !*id) {
		struct hl_function_entry entry = hl_functions_entry(number);
		if ((entry.name = store_string(entry.name)) && (entry.file = store_string(entry.file)))
			hl_table_add(&tree.functions, &entry, 1, id);
	}
	return id ? *id : 0;
}

uint32_t hl_tree_frame_id(uint32_t number)
{
	uint32_t *id = item_in(&tree.frame_ids, number, sizeof *id);

	if (!id || *id)
		return id ? *id : 0;
	if (!hl_lock_or_note_loss(&hl_frames_lock))
		return 0;
	struct hl_frame_entry entry = hl_frames_entry(number);
	if (entry.kind == HL_FRAME_GAP)
		hl_note_flag(HL_FLAG_SHORTENED);
	if (hl_frames_were_refused())
		hl_note_flag(HL_FLAG_UNLISTED);
	if (!entry.module ||
	    (entry.module = (entry.kind == HL_FRAME_PYTHON ? store_function : store_module)(entry.module)))
		hl_table_add(&tree.frames, &entry, 1, id);
	hl_unlock(&hl_frames_lock);
	return *id;
}

/* Where the child's id is, or would be. The tree must have at least one node. */
static uint32_t *link_to(uint32_t parent, uint32_t frame)
{
	struct links *links = tree.links.items;
	uint32_t *link = &links[parent].first_child;

	for (uint32_t path = frame; *link && links[*link].frame != frame; path >>= 1)
		link = &links[*link].siblings[path & 1];
	return link;
}

static uint32_t child_of(uint32_t parent, uint32_t frame)
{
	struct links *fresh = item_in(&tree.links, tree.nodes.count + 1, sizeof *fresh);
	uint32_t *link = fresh ? link_to(parent, frame) : NULL;

	if (!link || *link)
		return link ? *link : 0;
	struct hl_node_entry entry = { parent, hl_tree_frame_id(frame) };
	if (!entry.frame || !hl_table_add(&tree.nodes, &entry, 1, link))
		return 0;
	fresh->frame = frame;
	return *link;
}

uint32_t hl_tree_node_count(void)
{
	return tree.nodes.count;
}

uint32_t hl_tree_find(const struct hl_level *top)
{
	const struct hl_level *level = top;
	uint32_t node = 0;

	while (!hl_level_is_root(level))
		level--;
	for (; level <= top; level++)
		if (level->frame && !(node = *link_to(node, level->frame)))
			break;
	return node;
}

uint32_t hl_tree_marker_node(enum hl_frame_kind marker)
{
	return child_of(0, marker);
}

uint32_t hl_tree_node_of(struct hl_level *top)
{
	struct hl_level *level = top;

	while (!hl_level_is_root(level) && !level->node)
		level--;
	if (!level->node && level->frame) {
		level->node = child_of(0, level->frame);
		if (!level->node)
			return 0;
	}
	for (; level < top; level++) {
		level[1].node = level[1].frame ? child_of(level->node, level[1].frame) : level->node;
		if (!level[1].node && level[1].frame)
			return 0;
	}
	return level->node;
}

static void add_loaded_module(const struct link_map *map)
{
	struct hl_object object;

	if (map == hl_symbol_own_object() || hl_starts_with(map->l_name, "linux-vdso") ||
	    find_module(hl_object_identity(map), 0) || !hl_object_find((uintptr_t)map->l_ld, &object) ||
	    !hl_lock(&hl_frames_lock))
		return;
	struct hl_loaded_module module = hl_frames_describe(&object);
	add_module(&module);
	hl_unlock(&hl_frames_lock);
}

void hl_tree_add_loaded_modules(void)
{
	if (!HL_SETTING(TOOLS_NM) || !hl_lock(&hl_storage_lock))
		return;
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		add_loaded_module(map);
	hl_unlock(&hl_storage_lock);
}
