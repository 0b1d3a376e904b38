#include "dump/heap_file.h"

#include "base/memory.h"
#include "base/proc/maps.h"
#include "base/settings.h"
#include "common/run/files.h"
#include "common/sys/sys.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "unwind/frames.h"

#include <string.h>

/* Marks the addresses of an unloaded module. No code is there, so pprof shows a bare address, and not a name
 * from whatever was loaded in the module's place. */
#define UNLOADED ((uint64_t)1 << 62)
/* pprof skips a line that has no address. */
enum { NO_STACK = 1 };

/* The four figures of a line, which gperftools' format fixes. */
struct heap_columns {
	uint64_t allocs, allocated_bytes, live_bytes;
	uint32_t live_blocks;
};

/* A copy of one of the profile's tables, by id. */
struct table_copy {
	struct hl_array array;
	size_t entry_size;
	uint32_t last_id;
};

static struct copies {
	struct hl_array columns; /* by node */
	struct table_copy nodes, frames, modules;
	int error;
} copies;

static struct {
	struct hl_draft draft;
	struct hl_maps_reader maps;
	int result;
	struct hl_strbuf text;
	char buffer[16 << 10];
} out HL_LARGE_BSS;

void hl_heap_file_reset(void)
{
	copies = (struct copies){ 0 };
}

static bool fit(struct hl_array *array, size_t count, size_t item_size)
{
	/* No table has more entries than the profile has bytes. */
	if (count > hl_storage.size)
		copies.error = -EBADMSG;
	if (!copies.error && !hl_array_fit(array, count, item_size))
		copies.error = -ENOMEM;
	return !copies.error;
}

static void add_columns(struct heap_columns *sum, struct heap_columns columns)
{
	sum->allocs += columns.allocs;
	sum->allocated_bytes += columns.allocated_bytes;
	sum->live_bytes += columns.live_bytes;
	sum->live_blocks += columns.live_blocks;
}

void hl_heap_file_collect(void)
{
	struct hl_cell cell;

	copies.error = 0;
	if (copies.columns.items)
		memset(copies.columns.items, 0, copies.columns.size);
	for (uint32_t id = 0; hl_cells_next(&id, &cell);)
		if (cell.subject != HL_SUBJECT_TOTALS &&
		    fit(&copies.columns, (size_t)cell.subject + 1, sizeof(struct heap_columns)))
			add_columns((struct heap_columns *)copies.columns.items + cell.subject,
			            (struct heap_columns){ cell.allocs, cell.allocated_bytes, cell.live_bytes,
			                                   cell.live_blocks });
}

static void copy_chunk(const struct hl_chunk *chunk, const void *entries, void *context)
{
	struct table_copy *copy = context;
	size_t size = copy->entry_size;

	if (chunk->entry_size != size || chunk->first_id != copy->last_id + 1)
		copies.error = -EBADMSG;
	if (!fit(&copy->array, (size_t)chunk->first_id + chunk->count, size))
		return;
	memcpy((char *)copy->array.items + chunk->first_id * size, entries, chunk->count * size);
	copy->last_id += chunk->count;
}

static void copy_table(struct table_copy *copy, enum hl_chunk_type type, size_t entry_size)
{
	*copy = (struct table_copy){ copy->array, entry_size, 0 };
	if (!hl_chunks_visit(type, copy_chunk, copy))
		copies.error = -EBADMSG;
}

/* Whether all ids lead to entries, and all stacks end. */
static bool is_tree_sound(void)
{
	const struct hl_node_entry *nodes = copies.nodes.array.items;
	const struct hl_frame_entry *frames = copies.frames.array.items;

	for (uint32_t id = 1; id <= copies.nodes.last_id; id++)
		if (nodes[id].parent >= id || !nodes[id].frame || nodes[id].frame > copies.frames.last_id)
			return false;
	for (uint32_t id = 1; id <= copies.frames.last_id; id++)
		if (frames[id].kind <= HL_FRAME_INTERRUPTED && frames[id].module > copies.modules.last_id)
			return false;
	return true;
}

/* The module's load bias now. The profile has only the bias of its first load, or of when it was listed
 * without frames. Holds hl_frames_lock. */
static uint64_t bias_now(const struct hl_module_entry *entry)
{
	uint64_t bias = entry->bias | UNLOADED;

	for (uint32_t number = 1; number <= hl_frames_module_count(); number++) {
		const struct hl_loaded_module *module = hl_frames_module(number);
		const struct hl_object *object = &module->object;
		if (memcmp(&module->entry, entry, offsetof(struct hl_module_entry, path)) == 0)
			return object->map ? object->map->l_addr : entry->bias | UNLOADED;
		if (object->map && object->start == entry->start &&
		    module->entry.file_size == entry->file_size)
			bias = entry->bias;
	}
	return bias;
}

/* Gives the frames their run-time addresses. */
static void relocate_frames(void)
{
	struct hl_frame_entry *frames = copies.frames.array.items;
	struct hl_module_entry *modules = copies.modules.array.items;

	for (uint32_t id = 1; id <= copies.frames.last_id; id++) {
		if (frames[id].kind > HL_FRAME_INTERRUPTED || !frames[id].module)
			continue;
		struct hl_module_entry *module = &modules[frames[id].module];
		if (module->end) {
			module->bias = bias_now(module);
			module->end = 0; /* marks the bias as updated */
		}
		frames[id].address += module->bias;
	}
}

static int copy_tree(void)
{
	if (!hl_lock(&hl_storage_lock))
		return -EDEADLK;
	copy_table(&copies.frames, HL_CHUNK_FRAMES, sizeof(struct hl_frame_entry));
	copy_table(&copies.nodes, HL_CHUNK_NODES, sizeof(struct hl_node_entry));
	copy_table(&copies.modules, HL_CHUNK_MODULES, sizeof(struct hl_module_entry));
	hl_unlock(&hl_storage_lock);
	if (copies.error)
		return copies.error;
	if (!hl_header_check() || !is_tree_sound())
		return -EBADMSG;
	if (!hl_lock(&hl_frames_lock))
		return -EDEADLK;
	relocate_frames();
	hl_unlock(&hl_frames_lock);
	return 0;
}

static void flush(void)
{
	if (out.result == 0)
		out.result = hl_sys_write_all(out.draft.fd, out.text.data, out.text.length);
	out.text = HL_TEXT(out.buffer);
}

static struct hl_strbuf *room_for(size_t size)
{
	if (out.text.length + size >= out.text.capacity)
		flush();
	return &out.text;
}

static void write_columns(struct heap_columns columns)
{
	hl_strbuf_format(room_for(128), "%u: %lu [%lu: %lu] @", columns.live_blocks, columns.live_bytes,
	                 columns.allocs, columns.allocated_bytes);
}

static void write_stack(uint32_t node)
{
	const struct hl_node_entry *nodes = copies.nodes.array.items;
	const struct hl_frame_entry *frames = copies.frames.array.items;
	bool is_first = true;

	for (; node; node = nodes[node].parent) {
		const struct hl_frame_entry *frame = &frames[nodes[node].frame];
		if (frame->kind > HL_FRAME_INTERRUPTED)
			continue;
		/* pprof subtracts 1 from each address but the first. */
		hl_strbuf_format(room_for(32), " 0x%lx",
		                 frame->address + (frame->kind == HL_FRAME_INTERRUPTED && !is_first));
		is_first = false;
	}
	if (is_first)
		hl_strbuf_format(room_for(32), " 0x%x", NO_STACK);
	hl_strbuf_add(room_for(1), "\n");
}

static void write_stacks(void)
{
	struct heap_columns *columns = copies.columns.items, total = { 0 };
	size_t count = HL_MIN(copies.columns.size / sizeof *columns, (size_t)copies.nodes.last_id + 1);

	for (size_t node = 0; node < count; node++) {
		if ((int64_t)columns[node].live_bytes < 0 || (int32_t)columns[node].live_blocks < 0)
			columns[node].live_bytes = columns[node].live_blocks = 0;
		add_columns(&total, columns[node]);
	}
	hl_strbuf_add(&out.text, "heap profile: ");
	write_columns(total);
	hl_strbuf_add(&out.text, " heapprofile\n");
	for (size_t node = 0; node < count; node++) {
		if (columns[node].allocs || columns[node].live_bytes) {
			write_columns(columns[node]);
			write_stack((uint32_t)node);
		}
	}
}

/* Under info:hidden: only code, since a data file's name may be an argument, and with no folders. */
static void write_mapping(const char *line, void *unused)
{
	const char *access = strchr(line, ' '), *path = strchr(line, '/');
	struct hl_strbuf *text = room_for(strlen(line) + 1);

	(void)unused;
	if (!HL_SETTING(INFO_HIDDEN)) {
		hl_strbuf_format(text, "%s\n", line);
	} else if (path && access && access[3] == 'x') {
		hl_strbuf_add_bytes(text, line, (size_t)(path - line));
		hl_strbuf_format(text, "%s\n", hl_path_name(path));
	}
}

int hl_heap_file_write(const char *path)
{
	out.result = copy_tree();
	if (out.result == 0)
		out.result = hl_draft_open(&out.draft, path);
	if (out.result < 0)
		return out.result;
	out.text = HL_TEXT(out.buffer);
	write_stacks();
	hl_strbuf_add(room_for(32), "\nMAPPED_LIBRARIES:\n");
	hl_maps_visit(&out.maps, write_mapping, NULL);
	flush();
	return hl_draft_close(&out.draft, out.result, path, HL_REPLACE);
}
