#include "control/keep.h"

#include "base/memory.h"
#include "base/program.h"
#include "base/settings.h"
#include "base/symbols.h"
#include "common/run/cache_folder.h"
#include "store/binaries/cache.h"
#include "store/binaries/elf_copy.h"
#include "store/destination.h"
#include "unwind/frames.h"

static struct {
	bool is_on;
	struct hl_lock lock; /* for everything in this file */
	uint64_t copied_bytes, copied_files;
} keeper;

struct binary_copy {
	const struct hl_object *object;
	const struct hl_object_file *file;
	struct hl_elf_copy copy;
	char path[PATH_MAX], link[NAME_MAX + 1];
};

static bool open_at(struct binary_copy *work, const char *path)
{
	const struct hl_object_file *file = work->file;
	const struct stat *opened = &work->copy.status;

	if (!hl_elf_copy_open(&work->copy, path, work->object, *file->build_id))
		return false;
	if (*file->build_id || (opened->st_size == file->status.st_size &&
	                        hl_nanoseconds(opened->st_mtim) == hl_nanoseconds(file->status.st_mtim)))
		return true;
	hl_elf_copy_close(&work->copy);
	return false;
}

/* The file may have been replaced already, or be a memfd, which only the name given to dlopen leads to. */
static bool open_binary(struct binary_copy *work)
{
	struct hl_strbuf link = HL_TEXT(work->path);

	hl_object_link(work->object, &link);
	return open_at(work, work->file->path) || open_at(work, link.data) ||
	       open_at(work, work->object->map->l_name);
}

static bool open_debug_file_in(struct binary_copy *work, const char *subfolder)
{
	const char *binary = work->file->path;
	struct hl_strbuf path = HL_TEXT(work->path);

	hl_strbuf_add_bytes(&path, binary, (size_t)(hl_path_name(binary) - binary));
	hl_strbuf_format(&path, "%s%s", subfolder, work->link);
	return open_at(work, path.data);
}

/* Opens the file to copy: the binary's separate debug file if it has one, since a rebuild replaces that too,
 * or else the binary. */
static bool open_source(struct binary_copy *work)
{
	if (!open_binary(work))
		return false;
	const char *link = hl_elf_copy_debug_link(&work->copy);
	if (!link || !*work->file->build_id || hl_elf_copy_has_dwarf(&work->copy))
		return true;
	HL_SNPRINTF(work->link, "%s", link);
	hl_elf_copy_close(&work->copy);
	return open_debug_file_in(work, "") || open_debug_file_in(work, ".debug/") || open_binary(work);
}

/* One process fills half of the folder at most, so the new build does not push out the one before it. */
static void store(struct hl_elf_copy *copy, int folder, struct hl_strbuf *name)
{
	struct hl_binary_cache_limits room = hl_binary_cache_limits(folder, HL_SETTING(NAMES_KEEP));
	uint64_t share = room.total / 2, size = hl_elf_copy_size(copy, HL_ELF_SYMBOLS_AND_DWARF);
	uint64_t most = HL_MIN(share - HL_MIN(share, keeper.copied_bytes), room.one_copy);
	enum hl_elf_content content = size <= most ? HL_ELF_SYMBOLS_AND_DWARF : HL_ELF_SYMBOLS;

	if (content == HL_ELF_SYMBOLS) {
		size = hl_elf_copy_size(copy, content);
		hl_strbuf_add(name, HL_KEPT_SYMBOLS_SUFFIX);
		if (size > most || hl_binary_cache_use(folder, name->data) == 0)
			return;
	}
	int draft = hl_binary_cache_create_draft(folder, name->data);
	if (draft < 0)
		return;
	keeper.copied_bytes += size;
	keeper.copied_files++;
	bool is_whole = hl_binary_cache_make_room(folder, draft, size, room.total) &&
	                hl_elf_copy_write(copy, content, draft) == 0;
	hl_binary_cache_finish(folder, name->data, draft, is_whole);
}

static void copy_binary(const struct hl_object *object, const struct hl_object_file *file,
                        struct hl_strbuf *name)
{
	int folder = hl_cache_folder_make(&hl_destination.run.cache);

	if (folder < 0) {
		hl_keep_stop();
		return;
	}
	struct binary_copy *work = hl_memory_map(sizeof *work);
	if (work) {
		work->object = object;
		work->file = file;
		if (open_source(work)) {
			store(&work->copy, folder, name);
			hl_elf_copy_close(&work->copy);
		}
		hl_memory_unmap(work, sizeof *work);
	}
	hl_sys_close(folder);
}

/* The symbols of the system's packages can be found by build ID, and nothing changes a file in Nix's or
 * Guix's store. */
static bool needs_keeping(const char *path)
{
	return !hl_is_from_distribution(path) && !hl_starts_with(path, "/nix/store/") &&
	       !hl_starts_with(path, "/gnu/store/") && !hl_starts_with(path, "linux-vdso");
}

static void keep_object(const struct hl_object *object)
{
	static HL_LARGE_BSS struct hl_object_file file;
	char path[sizeof hl_destination.run.cache.path + HL_KEPT_NAME_SIZE];
	struct hl_strbuf text = HL_TEXT(path);

	hl_object_describe_file(object, &file);
	if (!*file.build_id && file.status.st_mode && hl_lock(&hl_frames_lock)) {
		hl_frames_note_file(object->map, &file.status);
		hl_unlock(&hl_frames_lock);
	}
	hl_strbuf_format(&text, "%s/", hl_destination.run.cache.path);
	struct hl_strbuf name = hl_strbuf_in(path + text.length, HL_KEPT_NAME_SIZE);
	if (hl_cache_kept_name(&name, file.path, file.build_id, (uint64_t)file.status.st_size,
	                       hl_nanoseconds(file.status.st_mtim)) &&
	    hl_binary_cache_use(AT_FDCWD, path) < 0 && keeper.copied_files < HL_MOST_CACHED_BINARIES / 2)
		copy_binary(object, &file, &name);
}

void hl_keep_library(const struct link_map *map)
{
	struct hl_object object;

	if (!HL_LOAD(keeper.is_on) || map == hl_symbol_own_object() ||
	    !needs_keeping(map == _r_debug.r_map ? hl_program.executable : map->l_name) ||
	    !hl_object_find((uintptr_t)map->l_ld, &object) || !hl_try_lock(&keeper.lock))
		return;
	keep_object(&object);
	hl_unlock(&keeper.lock);
}

void hl_keep_start(void)
{
	/* A hidden run writes no folder's name anywhere, and DWARF is full of them. */
	if (!HL_SETTING(NAMES_KEEP) || HL_SETTING(INFO_HIDDEN) || HL_SETTING(STACK_MODE) == HL_STACK_NONE ||
	    hl_destination.kind < HL_DESTINATION_NAMED || !*hl_destination.run.cache.path)
		return;
	HL_STORE(keeper.is_on, true);
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		hl_keep_library(map);
}

void hl_keep_later_libraries(void)
{
	for (const struct link_map *map = hl_program.last_library; map && (map = map->l_next);)
		hl_keep_library(map);
}

void hl_keep_stop(void)
{
	HL_STORE(keeper.is_on, false);
	if (hl_lock(&hl_frames_lock)) {
		hl_frames_forget_files();
		hl_unlock(&hl_frames_lock);
	}
}
