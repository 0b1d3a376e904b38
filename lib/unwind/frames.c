#include "unwind/frames.h"

#include "base/map.h"
#include "base/memory.h"
#include "common/bulky.h"
#include "common/sys.h"

#include <limits.h>
#include <string.h>

enum { MAX_MODULES = 1 << 15, ADDRESS_BITS = 48 };

struct hl_lock hl_frames_lock;

static struct registry {
	hl_module_watcher *watch;
	struct hl_array modules, frames;
	uint32_t last_module, last_frame;
	struct hl_map numbers; /* of the frames whose module has been unloaded, and so has lost its rules */
} known;

void hl_frames_init(hl_module_watcher *watch)
{
	hl_object_init();
	hl_frames_lock = (struct hl_lock){ 0 };
	known = (struct registry){ .watch = watch,
		                   .last_frame = HL_FIRST_CODE_FRAME - 1,
		                   .numbers = HL_MAP(HL_MAP_PLAIN) };
}

static struct hl_module *module_at(uint32_t module)
{
	return (struct hl_module *)known.modules.items + module;
}

uint32_t hl_frames_module_count(void)
{
	return known.last_module;
}

const struct hl_module *hl_frames_module(uint32_t module)
{
	return module_at(module);
}

static const char *keep_string(const char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = hl_memory_take(size);

	return copy ? memcpy(copy, string, size) : NULL;
}

static bool is_same_file(const struct hl_module *a, const struct hl_module *b)
{
	return strcmp(a->path, b->path) == 0 && strcmp(a->build_id, b->build_id) == 0 &&
	       (*a->build_id || (a->entry.file_size == b->entry.file_size &&
	                         a->entry.file_mtime_ns == b->entry.file_mtime_ns));
}

struct hl_module hl_frames_describe(const struct hl_object *object)
{
	static HL_BULKY char path[PATH_MAX], build_id[129];
	struct hl_text path_text = HL_TEXT(path), build_id_text = HL_TEXT(build_id);
	struct stat status;

	hl_object_path(object, &path_text);
	hl_object_build_id(object, &build_id_text);
	hl_sys_stat(path, &status);
	return (struct hl_module){
		.object = *object,
		.entry = { .bias = object->map->l_addr,
		           .start = object->start,
		           .end = object->end,
		           .file_size = (uint64_t)status.st_size,
		           .file_mtime_ns = hl_nanoseconds(status.st_mtim) },
		.path = path,
		.build_id = build_id,
	};
}

static uint32_t add_module(const struct hl_object *object)
{
	struct hl_module fresh = hl_frames_describe(object);

	if (!known.watch(&fresh))
		return 0;
	for (uint32_t module = 1; module <= known.last_module; module++) {
		if (!module_at(module)->object.map && is_same_file(module_at(module), &fresh)) {
			module_at(module)->object = *object;
			return module;
		}
	}
	if (known.last_module + 1 == MAX_MODULES ||
	    !hl_array_fit(&known.modules, known.last_module + 2, sizeof fresh))
		return 0;
	fresh.path = keep_string(fresh.path);
	fresh.build_id = keep_string(fresh.build_id);
	if (!fresh.path || !fresh.build_id)
		return 0;
	*module_at(++known.last_module) = fresh;
	return known.last_module;
}

bool hl_frames_find_module(uintptr_t address, uint32_t *module)
{
	struct hl_object object;

	for (*module = known.last_module; *module; --*module) {
		const struct hl_object *loaded = &module_at(*module)->object;
		if (loaded->map && hl_object_holds(loaded, address))
			return true;
	}
	if (!hl_object_find(address, &object))
		return true;
	*module = add_module(&object);
	return *module != 0;
}

static uint64_t key_of(struct hl_frame_entry entry)
{
	return hl_map_key(entry.address ^ (uint64_t)entry.module << ADDRESS_BITS ^
	                  (uint64_t)entry.kind << 63);
}

/* For lack of memory, a location may get a second number. */
static void keep_numbers(uint32_t module)
{
	for (uint32_t frame = HL_FIRST_CODE_FRAME; frame <= known.last_frame; frame++) {
		struct hl_frame_entry entry = hl_frames_entry(frame);
		if (entry.module == module &&
		    (entry.kind == HL_FRAME_RETURN || entry.kind == HL_FRAME_INTERRUPTED))
			hl_map_put(&known.numbers, key_of(entry), frame);
	}
}

const struct hl_module *hl_frames_unload(const void *map)
{
	for (uint32_t module = 1; module <= known.last_module; module++) {
		if (module_at(module)->object.map == map) {
			module_at(module)->object.map = NULL;
			keep_numbers(module);
			return module_at(module);
		}
	}
	return NULL;
}

uint32_t hl_frames_number(uint32_t module, uintptr_t address, enum hl_frame_kind kind)
{
	struct hl_frame_entry entry = { address - (module ? module_at(module)->object.map->l_addr : 0),
		                        module, kind };
	uint32_t frame = (uint32_t)hl_map_get(&known.numbers, key_of(entry));

	return frame ? frame : hl_frames_add(entry);
}

uint32_t hl_frames_add(struct hl_frame_entry entry)
{
	if (!hl_array_fit(&known.frames, known.last_frame + 2, sizeof entry))
		return 0;
	((struct hl_frame_entry *)known.frames.items)[++known.last_frame] = entry;
	return known.last_frame;
}

struct hl_frame_entry hl_frames_entry(uint32_t frame)
{
	if (frame < HL_INTERPRETER_FRAME)
		return (struct hl_frame_entry){ .kind = frame };
	if (frame < HL_FIRST_CODE_FRAME)
		return (struct hl_frame_entry){ .address = frame - HL_INTERPRETER_FRAME,
			                        .kind = frame == HL_INTERPRETER_FRAME ? HL_FRAME_PYTHON
			                                                              : HL_FRAME_DOMAIN };
	return ((const struct hl_frame_entry *)known.frames.items)[frame];
}
