#include "unwind/object.h"

#include "base/probe.h"
#include "base/program.h"
#include "base/symbols.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/auxv.h>

/* The kernel adds this to the path of a file that was removed. */
#define REMOVED " (deleted)"

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
	unsigned long long flags;
	void *start, *end;
	struct link_map *map;
	void *rest[16];
};

static int (*find_object)(void *address, struct found_object *found);

void hl_object_init(void)
{
	find_object = hl_symbol_first("_dl_find_object").address;
}

static bool find_headers(struct hl_object *object, uintptr_t image)
{
	const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)image;

	if (object->map == _r_debug.r_map) {
		object->headers = hl_program.headers;
		object->header_count = hl_program.header_count;
		return true;
	}
	if (!elf || !hl_probe_readable(image, sizeof *elf) || memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	object->headers = (const ElfW(Phdr) *)(image + elf->e_phoff);
	object->header_count = elf->e_phnum;
	object->entry = elf->e_entry ? object->map->l_addr + elf->e_entry : 0;
	return hl_probe_readable((uintptr_t)object->headers, object->header_count * sizeof *object->headers);
}

bool hl_object_holds(const struct hl_object *object, uintptr_t address)
{
	if (address < object->start || address >= object->end)
		return false;
	if (!object->has_holes)
		return true;
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *header = &object->headers[i];

		if (header->p_type == PT_LOAD &&
		    address - object->map->l_addr - header->p_vaddr < header->p_memsz)
			return true;
	}
	return false;
}

static bool is_loader(const struct link_map *map)
{
	return map->l_addr && map->l_addr == _r_debug.r_ldbase;
}

/* `image` is where the start of the file is mapped. */
static bool describe(const struct link_map *map, uintptr_t image, uintptr_t address, struct hl_object *object)
{
	bool is_this_file = false;

	*object = (struct hl_object){ .map = map,
		                      .start = UINTPTR_MAX,
		                      .has_holes = map == _r_debug.r_map || is_loader(map) };
	if (!find_headers(object, image))
		return false;
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *header = &object->headers[i];
		uintptr_t start = map->l_addr + header->p_vaddr;

		if (header->p_type == PT_LOAD) {
			object->start = HL_MIN(object->start, start);
			object->end = HL_MAX(object->end, start + header->p_memsz);
		} else if (header->p_type == PT_GNU_EH_FRAME) {
			object->eh_frame_hdr = (const uint8_t *)start;
		} else if (header->p_type == PT_DYNAMIC) {
			is_this_file = start == (uintptr_t)map->l_ld;
		}
	}
	return is_this_file && hl_object_holds(object, address);
}

bool hl_object_search_list(uintptr_t address, struct hl_object *object)
{
	enum { MAX_OBJECTS = 1 << 14, ATTEMPTS = 3 };

	/* Another thread may unload an object as the search passes it, so no link is trusted. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		const struct link_map *map = _r_debug.r_map, *before = NULL, *nearest = NULL;

		for (int count = 0; map && count < MAX_OBJECTS; count++, before = map, map = map->l_next) {
			if (!hl_probe_readable((uintptr_t)map, sizeof *map) || map->l_prev != before)
				break;
			/* The loader is tried at once, since another object may lie in a hole between its
			 * segments. */
			if (is_loader(map) && describe(map, map->l_addr, address, object))
				return true;
			if (map->l_addr <= address && (!nearest || map->l_addr > nearest->l_addr))
				nearest = map;
		}
		if (nearest && describe(nearest, nearest->l_addr, address, object))
			return true;
		if (!map)
			break;
	}
	return false;
}

bool hl_object_find(uintptr_t address, struct hl_object *object)
{
	struct found_object found;

	if (!find_object)
		return hl_object_search_list(address, object);
	return find_object((void *)address, &found) == 0 &&
	       (describe(found.map, (uintptr_t)found.start, address, object) ||
	        describe(found.map, found.map->l_addr, address, object));
}

void hl_object_link(const struct hl_object *object, struct hl_strbuf *link)
{
	const ElfW(Phdr) *first = object->headers;
	uintptr_t page = hl_program.page_size;

	/* With no interpreter, the kernel ran the loader itself: `ld.so ./program`. */
	if (object->map == _r_debug.r_map && getauxval(AT_BASE)) {
		hl_strbuf_add(link, "/proc/self/exe");
		return;
	}
	while (first->p_type != PT_LOAD)
		first++;
	hl_strbuf_format(link, "/proc/self/map_files/%lx-%lx", object->start / page * page,
	                 HL_ROUND_UP(object->start + first->p_filesz, page));
}

static void find_path(const struct hl_object *object, const char *link, struct hl_strbuf *path)
{
	const char *name = object->map == _r_debug.r_map ? hl_program.executable : object->map->l_name;
	bool is_relative = *name != '/' && !hl_starts_with(name, "linux-vdso");

	/* The program may have changed its folder since it loaded a library by a relative name. */
	bool needs_link = is_relative || hl_starts_with(name, "/proc/") || hl_starts_with(name, "/dev/fd/");
	long linked = needs_link ? hl_sys_read_link(link, path->data, path->capacity) : 0;
	if (linked > 0) {
		path->length = (size_t)linked;
		return;
	}
	/* The report looks for the file from outside a chroot. */
	if (*hl_program.root && hl_file_id_equal(hl_file_id_at("/"), hl_program.root_id))
		hl_strbuf_add(path, hl_program.root);
	long length = is_relative
	                      ? HL_SYS(SYS_getcwd, path->data + path->length, path->capacity - path->length)
	                      : 0;
	if (length > 0) {
		path->length += (size_t)length - 1;
		hl_strbuf_add(path, "/");
	}
	hl_strbuf_add(path, name);
}

static bool read_build_id(uintptr_t at, uintptr_t end, uintptr_t alignment, struct hl_strbuf *hex)
{
	while (at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
		uintptr_t content = HL_ROUND_UP(at + sizeof *note + note->n_namesz, alignment);

		if (content + note->n_descsz > end)
			break;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    memcmp(note + 1, "GNU", 4) == 0) {
			for (size_t i = 0; i < note->n_descsz; i++)
				hl_strbuf_format(hex, "%02x", ((const uint8_t *)content)[i]);
			return true;
		}
		at = HL_ROUND_UP(content + note->n_descsz, alignment);
	}
	return false;
}

static void find_build_id(const struct hl_object *object, struct hl_strbuf *hex)
{
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *header = &object->headers[i];
		uintptr_t start = object->map->l_addr + header->p_vaddr;

		if (header->p_type == PT_NOTE && hl_probe_readable(start, header->p_filesz) &&
		    read_build_id(start, start + header->p_filesz, header->p_align == 8 ? 8 : 4, hex))
			return;
	}
}

/* Size and time are all that identifies a file with no build ID, and its path may lead to a new build. */
static void stat_loaded_file(const char *link, struct hl_object_file *file)
{
	if (hl_sys_read_link(link, file->path_now, sizeof file->path_now) <= 0)
		hl_sys_stat(file->path, &file->status);
	else if (hl_sys_stat(file->path_now, &file->status) < 0)
		hl_sys_stat(link, &file->status);
}

void hl_object_describe_file(const struct hl_object *object, struct hl_object_file *file)
{
	char link[64];
	struct hl_strbuf path = HL_TEXT(file->path), build_id = HL_TEXT(file->build_id), text = HL_TEXT(link);

	hl_object_link(object, &text);
	find_path(object, link, &path);
	find_build_id(object, &build_id);
	if (!build_id.length || hl_sys_stat(file->path, &file->status) < 0)
		stat_loaded_file(link, file);
	if (hl_ends_with(file->path, REMOVED) && !hl_sys_exists(file->path))
		file->path[path.length - strlen(REMOVED)] = '\0';
}
