#include "unwind/frames.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <string.h>

enum { MOST_LISTED_MODULES = 1 << 15, MOST_NOTED_FILES = 256, MODULE_BYTES = 384, ADDRESS_BITS = 48 };

struct hl_lock hl_frames_lock;

static struct registry {
	hl_module_watcher *watch;
	struct hl_array modules, frames;
	uint32_t last_module, last_frame;
	struct hl_map numbers; /* of the frames whose module has been unloaded, and so has lost its rules */
	uint64_t generated_bytes;
	bool has_refused;
} known;

void hl_frames_init(hl_module_watcher *watch)
{
	hl_object_init();
	hl_frames_lock = (struct hl_lock){ 0 };
	known = (struct registry){ .watch = watch,
		                   .last_frame = HL_FIRST_CODE_FRAME - 1,
		                   .numbers = HL_MAP(HL_MAP_PLAIN) };
}

static struct hl_loaded_module *module_at(uint32_t module)
{
	return (struct hl_loaded_module *)known.modules.items + module;
}

uint32_t hl_frames_module_count(void)
{
	return known.last_module;
}

const struct hl_loaded_module *hl_frames_module(uint32_t module)
{
	return module_at(module);
}

static bool is_missing_or_new(const struct stat *status)
{
	return !status->st_mode || hl_nanoseconds(status->st_ctim) >= hl_unix_time_ns() - hl_clock_ns();
}

bool hl_frames_is_generated(const char *path)
{
	struct stat status;

	hl_sys_stat(path, &status);
	return is_missing_or_new(&status);
}

bool hl_frames_admit(bool is_generated, size_t bytes, enum hl_quota_mark mark)
{
	bool has_room = hl_quota_is_below(mark) &&
	                (!is_generated || known.generated_bytes < hl_quota_part(HL_SHARE_GENERATED));

	known.generated_bytes += has_room && is_generated ? bytes : 0;
	known.has_refused |= !has_room;
	return has_room;
}

bool hl_frames_were_refused(void)
{
	return known.has_refused;
}

const char *hl_frames_keep_string(const char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = hl_memory_spend(size);

	return copy ? memcpy(copy, string, size) : NULL;
}

static bool is_same_file(const struct hl_loaded_module *a, const struct hl_loaded_module *b)
{
	return strcmp(a->path, b->path) == 0 && strcmp(a->build_id, b->build_id) == 0 &&
	       (*a->build_id || (a->entry.file_size == b->entry.file_size &&
	                         a->entry.file_mtime_ns == b->entry.file_mtime_ns));
}

/* The libraries with no build ID that were loaded last. Each is known by its entry in the loader's list. */
static HL_LARGE_BSS struct noted_file {
	const struct link_map *map;
	uint64_t identity, size;
	struct timespec mtime;
} noted_files[MOST_NOTED_FILES];
static size_t noted_count;

static struct noted_file *noted_file_of(const struct link_map *map)
{
	for (size_t i = 0; i < HL_MIN(noted_count, (size_t)MOST_NOTED_FILES); i++)
		if (noted_files[i].map == map)
			return &noted_files[i];
	return NULL;
}

void hl_frames_note_file(const struct link_map *map, const struct stat *status)
{
	struct noted_file *noted = noted_file_of(map);

	*(noted ? noted : &noted_files[noted_count++ % MOST_NOTED_FILES]) =
		(struct noted_file){ map, hl_object_identity(map), (uint64_t)status->st_size,
		                     status->st_mtim };
}

void hl_frames_forget_files(void)
{
	noted_count = 0;
}

struct hl_loaded_module hl_frames_describe(const struct hl_object *object)
{
	static HL_LARGE_BSS struct hl_object_file file;

	hl_object_describe_file(object, &file);
	const struct noted_file *noted =
		*file.build_id || file.status.st_mode ? NULL : noted_file_of(object->map);
	if (noted && noted->identity == hl_object_identity(object->map)) {
		file.status.st_size = (off_t)noted->size;
		file.status.st_mtim = noted->mtime;
	}
	return (struct hl_loaded_module){
		.object = *object,
		.entry = { .bias = object->map->l_addr,
		           .start = object->start,
		           .end = object->end,
		           .file_size = (uint64_t)file.status.st_size,
		           .file_mtime_ns = hl_nanoseconds(file.status.st_mtim) },
		.path = file.path,
		.build_id = file.build_id,
		.is_generated = is_missing_or_new(&file.status),
	};
}

/* Finds an unloaded module that is the same file, or returns 0. Any unlisted module stands for any other. */
static uint32_t find_unloaded(const struct hl_loaded_module *wanted)
{
	for (uint32_t number = 1; number <= known.last_module; number++) {
		const struct hl_loaded_module *module = module_at(number);
		if (!module->object.map && module->is_unlisted == wanted->is_unlisted &&
		    (wanted->is_unlisted || is_same_file(module, wanted)))
			return number;
	}
	return 0;
}

static bool may_list(const struct hl_loaded_module *module)
{
	known.has_refused |= known.last_module + 1 >= MOST_LISTED_MODULES;
	return known.last_module + 1 < MOST_LISTED_MODULES &&
	       hl_frames_admit(module->is_generated, MODULE_BYTES + 2 * strlen(module->path), HL_MARK_NAMES);
}

static uint32_t add_module(const struct hl_object *object)
{
	struct hl_loaded_module fresh = hl_frames_describe(object);

	if (!known.watch(&fresh))
		return 0;
	uint32_t number = find_unloaded(&fresh);
	if (!number && !may_list(&fresh)) {
		fresh = (struct hl_loaded_module){
			.object = *object, .path = "", .build_id = "", .is_unlisted = true
		};
		number = find_unloaded(&fresh);
	}
	if (number) {
		module_at(number)->object = *object;
		return number;
	}
	if (!hl_array_fit(&known.modules, known.last_module + 2, sizeof fresh))
		return 0;
	if (!fresh.is_unlisted) {
		fresh.path = hl_frames_keep_string(fresh.path);
		fresh.build_id = hl_frames_keep_string(fresh.build_id);
	}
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

/* Keeps the numbers of a module's frames for when it is loaded again. If memory is short, a location gets a
 * second number then. */
static void keep_numbers(uint32_t module)
{
	for (uint32_t frame = HL_FIRST_CODE_FRAME; frame <= known.last_frame; frame++) {
		struct hl_frame_entry entry = hl_frames_entry(frame);
		if (entry.module == module &&
		    (entry.kind == HL_FRAME_RETURN || entry.kind == HL_FRAME_INTERRUPTED))
			hl_map_put(&known.numbers, key_of(entry), frame);
	}
}

const struct hl_loaded_module *hl_frames_unload(const void *map)
{
	for (uint32_t module = 1; module <= known.last_module; module++) {
		if (module_at(module)->object.map == map) {
			module_at(module)->object.map = NULL;
			if (!module_at(module)->is_unlisted)
				keep_numbers(module);
			return module_at(module);
		}
	}
	return NULL;
}

uint32_t hl_frames_number(uint32_t module, uintptr_t address, enum hl_frame_kind kind)
{
	const struct hl_loaded_module *holder = module ? module_at(module) : NULL;
	struct hl_frame_entry entry = { address - (holder ? holder->object.map->l_addr : 0), module, kind };

	if (holder ? holder->is_unlisted : !hl_frames_admit(true, HL_FRAME_BYTES, HL_MARK_NAMES))
		return HL_UNLISTED_FRAME;
	uint32_t frame = (uint32_t)hl_map_get(&known.numbers, key_of(entry));
	if (frame)
		return frame;
	/* A listed module has only so many locations, so none of them is refused. */
	known.generated_bytes += holder && holder->is_generated ? HL_FRAME_BYTES : 0;
	return hl_frames_add(entry);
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
	if (frame < HL_GAP_FRAME)
		return (struct hl_frame_entry){ .address = frame - HL_INTERPRETER_FRAME,
			                        .kind = frame == HL_INTERPRETER_FRAME ? HL_FRAME_PYTHON
			                                                              : HL_FRAME_DOMAIN };
	if (frame == HL_GAP_FRAME)
		return (struct hl_frame_entry){ .kind = HL_FRAME_GAP };
	if (frame == HL_WORKER_FRAME)
		return (struct hl_frame_entry){ .kind = HL_FRAME_WORKER };
	if (frame < HL_FIRST_CODE_FRAME)
		return (struct hl_frame_entry){ .address = frame - HL_UNLISTED_FRAME,
			                        .kind = HL_FRAME_UNLISTED };
	return ((const struct hl_frame_entry *)known.frames.items)[frame];
}
