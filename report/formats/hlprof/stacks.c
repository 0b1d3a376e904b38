/* stacks.c: checks the modules, frames and nodes of a profile, and puts them in a recording with its
 * sites. */
#include "report/formats/hlprof/reader.h"

#include <string.h>
#include <sys/param.h>

enum { MODULE_LIMIT = 65536, FUNCTION_BYTES_LIMIT = 1 << 30, LONGEST_LOOP = 32 /* frames */ };

static int add_modules(const struct hl_chunk_file *file, struct hl_recording *recording)
{
	const struct hl_entry_table *modules = &file->tables[HL_CHUNK_MODULES];
	const struct hl_module_entry *entry = modules->entries;

	if (modules->count > MODULE_LIMIT)
		return HL_FAIL(file->error, -EFBIG, "%s has more than %d modules, which is the limit",
		               file->path, MODULE_LIMIT);
	for (size_t i = 0; i < modules->count; i++, entry++) {
		const char *path = hl_chunks_string(file, entry->path, PATH_MAX);
		const char *build_id = hl_chunks_string(file, entry->build_id, PATH_MAX);
		if (!path || !build_id)
			return hl_chunks_damaged(file, "a module's name is missing or too long");
		HL_PUSH(recording->modules,
		        { hl_intern(&recording->strings, path), hl_intern(&recording->strings, build_id),
		          entry->file_size, entry->file_mtime_ns, .start = entry->start });
	}
	return 0;
}

/* The recording takes the table of frames over. */
static int add_frames_and_modules(struct hl_chunk_file *file, struct hl_recording *recording)
{
	struct hl_entry_table *frames = &file->tables[HL_CHUNK_FRAMES];
	const struct hl_frame_entry *frame = frames->entries;

	if (hl_chunks_check_dense(file, HL_CHUNK_FRAMES) < 0 ||
	    hl_chunks_check_dense(file, HL_CHUNK_MODULES) < 0)
		return -EINVAL;
	for (size_t i = 0; i < frames->count; i++, frame++)
		if (frame->kind <= HL_FRAME_INTERRUPTED &&
		    frame->module > file->tables[HL_CHUNK_MODULES].count)
			return hl_chunks_damaged(file, "a frame is in a module that does not exist");
	recording->frames.items = frames->entries;
	recording->frames.count = recording->frames.capacity = frames->count;
	frames->entries = NULL;
	return add_modules(file, recording);
}

static int add_python_functions(const struct hl_chunk_file *file, struct hl_recording *recording)
{
	const struct hl_entry_table *functions = &file->tables[HL_CHUNK_FUNCTIONS];
	const struct hl_function_entry *entry = functions->entries;
	uint64_t bytes = 0;

	if (hl_chunks_check_dense(file, HL_CHUNK_FUNCTIONS) < 0)
		return -EINVAL;
	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct hl_frame_entry *frame = &recording->frames.items[i];
		if (frame->kind == HL_FRAME_PYTHON &&
		    (frame->module > functions->count || frame->address > UINT32_MAX))
			return hl_chunks_damaged(file, "a frame is at a line of Python that does not exist");
	}
	for (size_t i = 0; i < functions->count; i++, entry++) {
		const char *name = hl_chunks_string(file, entry->name, HL_PYTHON_NAME_SIZE);
		const char *path = hl_chunks_string(file, entry->file, HL_PYTHON_NAME_SIZE);
		if (!name || !path)
			return hl_chunks_damaged(file, "a Python function's name is missing or too long");
		bytes += strlen(name) + strlen(path);
		if (bytes > FUNCTION_BYTES_LIMIT)
			return HL_FAIL(file->error, -EFBIG,
			               "%s has more than 1 GiB of Python's names, which is the limit",
			               file->path);
		HL_PUSH(recording->functions, { hl_intern(&recording->strings, name),
		                                hl_intern(&recording->strings, path), entry->origin });
	}
	return 0;
}

/* The recording takes the table of nodes over. */
static int add_nodes(struct hl_chunk_file *file, struct hl_recording *recording)
{
	struct hl_entry_table *nodes = &file->tables[HL_CHUNK_NODES];
	uint16_t *depths = hl_alloc(nodes->count + 1, sizeof *depths);
	int result = hl_chunks_check_dense(file, HL_CHUNK_NODES);

	recording->nodes.items = nodes->entries;
	recording->nodes.count = recording->nodes.capacity = nodes->count;
	nodes->entries = NULL;
	for (size_t id = 1; result == 0 && id <= nodes->count; id++) {
		const struct hl_node_entry *node = &recording->nodes.items[id - 1];
		if (node->parent >= id || !node->frame || node->frame > file->tables[HL_CHUNK_FRAMES].count)
			result = hl_chunks_damaged(file, "a stack has a frame that does not exist");
		else if (depths[node->parent] == HL_STACK_DEPTH_LIMIT)
			result = HL_FAIL(file->error, -EFBIG,
			                 "%s has a stack of more than %d frames, which is the limit",
			                 file->path, HL_STACK_DEPTH_LIMIT);
		else
			depths[id] = (uint16_t)(depths[node->parent] + 1);
	}
	free(depths);
	return result;
}

static int add_sites(const struct hl_profile_reader *reader, struct hl_recording *recording)
{
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		for (size_t i = 0; i < reader->cells[space].table->count; i++) {
			struct hl_site site = hl_cells_site(&reader->cells[space], i);
			if (site.node > recording->nodes.count)
				return hl_chunks_damaged(&reader->file,
				                         "a cell has a stack that does not exist");
			if (!hl_costs_are_zero(&site.costs))
				HL_PUSH(recording->sites[space], site);
		}
	}
	return 0;
}

/* Which of Python's allocators the stack called. HL_DOMAIN_COUNT if that is not known. */
static enum hl_domain domain_of(const struct hl_recording *recording, uint32_t node)
{
	const struct hl_frame_entry *frame =
		node ? &recording->frames.items[recording->nodes.items[node - 1].frame - 1] : NULL;

	if (!frame || frame->kind == HL_FRAME_INHERITED || frame->kind == HL_FRAME_UNRECORDED)
		return HL_DOMAIN_COUNT;
	return frame->kind == HL_FRAME_DOMAIN ? MIN(frame->address, HL_DOMAIN_COUNT) : HL_DOMAIN_NONE;
}

/* The file stores a stack's domain as its innermost frame. This takes the domains out of the stacks: such a
 * node becomes a copy of its parent, and one without a parent is a stack that could not be unwound. */
static void extract_domains(struct hl_recording *recording)
{
	struct hl_node_entry *nodes = recording->nodes.items;
	struct hl_frame_entry *frames = recording->frames.items;

	for (size_t i = 0; i < recording->sites[HL_SPACE_HEAP].count; i++) {
		const struct hl_site *site = &recording->sites[HL_SPACE_HEAP].items[i];
		enum hl_domain domain = domain_of(recording, site->node);
		if (domain < HL_DOMAIN_COUNT)
			hl_costs_add(&recording->data->python.by_domain[domain], &site->costs);
	}
	for (size_t i = 0; i < recording->history.changes.count; i++) {
		struct hl_change *change = &recording->history.changes.items[i];
		change->domain = domain_of(recording, change->site.node);
	}
	for (size_t i = 0; i < recording->nodes.count; i++)
		if (frames[nodes[i].frame - 1].kind == HL_FRAME_DOMAIN && nodes[i].parent)
			nodes[i] = nodes[nodes[i].parent - 1];
	for (size_t i = 0; i < recording->frames.count; i++)
		if (frames[i].kind == HL_FRAME_DOMAIN)
			frames[i].kind = HL_FRAME_BROKEN;
}

/* `path` has the stack's nodes, innermost first. */
static bool repeats(const struct hl_node_entry *const *path, size_t turn)
{
	for (size_t i = 0; i < turn; i++)
		if (path[i]->frame != path[i + turn]->frame)
			return false;
	return true;
}

/* Where a sequence of frames (a turn) comes twice in a row, keeps it once. Nodes keep their ids. A parent is
 * folded before its children, so only a turn that ends at the node at hand can be new. That node then becomes
 * a copy of the one that ended the turn before. */
static void fold_recursion(struct hl_recording *recording)
{
	struct hl_node_entry *nodes = recording->nodes.items;

	for (size_t i = 0; i < recording->nodes.count; i++) {
		const struct hl_node_entry *path[2 * LONGEST_LOOP] = { &nodes[i] };
		size_t length = 1, turn = 1;
		for (; length < sizeof path / sizeof(void *) && path[length - 1]->parent; length++)
			path[length] = &nodes[path[length - 1]->parent - 1];
		while (2 * turn <= length && !repeats(path, turn))
			turn++;
		if (2 * turn <= length)
			nodes[i] = *path[turn];
	}
}

int hl_stacks_decode(struct hl_profile_reader *reader, struct hl_recording *recording)
{
	int result = add_nodes(&reader->file, recording);

	if (result == 0)
		result = add_frames_and_modules(&reader->file, recording);
	if (result == 0)
		result = add_python_functions(&reader->file, recording);
	if (result == 0)
		result = add_sites(reader, recording);
	if (result == 0 && recording->wants_history)
		result = hl_moments_decode(reader, &recording->history);
	if (result < 0)
		return result;
	if (hl_recorded_value(&recording->data->settings, HL_OPT_OUTPUT_LOOP_SUPPRESS))
		fold_recursion(recording);
	extract_domains(recording);
	return 0;
}

int hl_profile_read_frames(const char *path, struct hl_recording *recording, struct hl_error *error)
{
	static const enum hl_chunk_type order[] = { HL_CHUNK_FRAMES, HL_CHUNK_MODULES, HL_CHUNK_STRINGS };
	struct hl_chunk_file file;
	int result = hl_chunks_open(&file, path, NULL, error);

	for (size_t i = 0; result == 0 && i < HL_COUNT_OF(order); i++)
		result = hl_chunks_read(&file, order[i]);
	if (result == 0)
		result = add_frames_and_modules(&file, recording);
	hl_chunks_close(&file);
	return result;
}
