#include "store/binaries/elf_copy.h"

#include "base/probe.h"
#include "base/program.h"
#include "common/sys/sys.h"

#include <string.h>

enum { ALIGNMENT = 16, SMALL_SECTION = 1 << 20 };

static bool read_at(const struct hl_elf_copy *copy, uint64_t offset, void *bytes, size_t count)
{
	return HL_SYS(SYS_pread64, copy->fd, bytes, count, offset) == (long)count;
}

static bool read_sections(struct hl_elf_copy *copy)
{
	const ElfW(Ehdr) *header = &copy->header;
	uint64_t file_size = (uint64_t)copy->status.st_size;

	if (!read_at(copy, 0, &copy->header, sizeof *header) ||
	    memcmp(header->e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
	    header->e_shentsize != sizeof *copy->sections || header->e_shnum > HL_MOST_SECTIONS ||
	    header->e_shstrndx >= header->e_shnum ||
	    !read_at(copy, header->e_shoff, copy->sections, header->e_shnum * sizeof *copy->sections))
		return false;
	const ElfW(Shdr) *names = &copy->sections[header->e_shstrndx];
	if (names->sh_size >= sizeof copy->names ||
	    !read_at(copy, names->sh_offset, copy->names, names->sh_size))
		return false;
	copy->names[names->sh_size] = '\0';
	for (const ElfW(Shdr) *section = copy->sections; section < copy->sections + header->e_shnum;
	     section++) {
		bool is_inside =
			section->sh_offset <= file_size && section->sh_size <= file_size - section->sh_offset;
		if (section->sh_name > names->sh_size || (section->sh_type != SHT_NOBITS && !is_inside))
			return false;
	}
	return true;
}

static bool is_build_id(const ElfW(Nhdr) * note, size_t size)
{
	return size > sizeof *note + sizeof "GNU" && note->n_type == NT_GNU_BUILD_ID &&
	       memcmp(note + 1, "GNU", sizeof "GNU") == 0;
}

static bool has_loaded_notes(struct hl_elf_copy *copy, const struct hl_object *object, bool needs_build_id)
{
	for (const ElfW(Shdr) *section = copy->sections; section < copy->sections + copy->header.e_shnum;
	     section++) {
		uintptr_t loaded = object->map->l_addr + section->sh_addr;
		size_t size = HL_MIN(section->sh_size, sizeof copy->buffer);

		if (section->sh_type != SHT_NOTE || !(section->sh_flags & SHF_ALLOC) || !size)
			continue;
		if (!hl_object_holds(object, loaded) || !hl_probe_readable(loaded, size) ||
		    !read_at(copy, section->sh_offset, copy->buffer, size) ||
		    memcmp(copy->buffer, (const void *)loaded, size) != 0)
			return false;
		needs_build_id &= !is_build_id((const ElfW(Nhdr) *)copy->buffer, size);
	}
	return !needs_build_id;
}

bool hl_elf_copy_open(struct hl_elf_copy *copy, const char *path, const struct hl_object *object,
                      bool has_build_id)
{
	copy->fd = hl_sys_open(path, O_RDONLY | O_NONBLOCK);
	copy->is_program = object->map == _r_debug.r_map;
	if (copy->fd < 0)
		return false;
	if (hl_sys_fstat(copy->fd, &copy->status) == 0 && S_ISREG(copy->status.st_mode) &&
	    read_sections(copy) && has_loaded_notes(copy, object, has_build_id))
		return true;
	hl_elf_copy_close(copy);
	return false;
}

void hl_elf_copy_close(struct hl_elf_copy *copy)
{
	hl_sys_close(copy->fd);
}

static const ElfW(Shdr) * section_named(const struct hl_elf_copy *copy, const char *name)
{
	for (const ElfW(Shdr) *section = copy->sections; section < copy->sections + copy->header.e_shnum;
	     section++)
		if (section->sh_type != SHT_NOBITS && strcmp(copy->names + section->sh_name, name) == 0)
			return section;
	return NULL;
}

bool hl_elf_copy_has_dwarf(const struct hl_elf_copy *copy)
{
	return section_named(copy, ".debug_info") || section_named(copy, ".zdebug_info");
}

const char *hl_elf_copy_debug_link(struct hl_elf_copy *copy)
{
	const ElfW(Shdr) *link = section_named(copy, ".gnu_debuglink");

	if (!link || link->sh_size >= sizeof copy->buffer ||
	    !read_at(copy, link->sh_offset, copy->buffer, link->sh_size))
		return NULL;
	copy->buffer[link->sh_size] = '\0';
	return hl_path_name(copy->buffer);
}

/* Leaves out variables' locations, macros, unwind rules and debuggers' indexes: a quarter to a half of all
 * DWARF. */
static bool is_dwarf_for_names(const char *name)
{
	static const char unused[][8] = { "loc", "mac", "frame", "names", "pub", "gnu_pub", "gdb" };

	if (!hl_starts_with(name, ".debug_") && !hl_starts_with(name, ".zdebug_"))
		return false;
	for (size_t i = 0; i < sizeof unused / sizeof *unused; i++)
		if (hl_starts_with(strchr(name, '_') + 1, unused[i]))
			return false;
	return true;
}

static bool is_copied(const struct hl_elf_copy *copy, const ElfW(Shdr) * section, enum hl_elf_content content)
{
	const char *name = copy->names + section->sh_name;

	if (section->sh_type != SHT_PROGBITS)
		return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM ||
		       section->sh_type == SHT_STRTAB || section->sh_type == SHT_NOTE;
	/* The report reads a program's __lsan_default_suppressions from its code. */
	if (strcmp(name, ".text") == 0 || strcmp(name, ".rodata") == 0)
		return copy->is_program && section->sh_size <= SMALL_SECTION;
	return hl_starts_with(name, ".gnu_debug") || strcmp(name, ".comment") == 0 ||
	       (content == HL_ELF_SYMBOLS_AND_DWARF && is_dwarf_for_names(name));
}

/* Returns where the copy's section headers start, which is after all contents. `placed` may be NULL. */
static uint64_t lay_out(const struct hl_elf_copy *copy, enum hl_elf_content content, ElfW(Shdr) * placed)
{
	uint64_t end = sizeof copy->header;

	for (size_t i = 0; i < copy->header.e_shnum; i++) {
		ElfW(Shdr) section = copy->sections[i];
		section.sh_offset = i ? end : 0;
		if (is_copied(copy, &section, content))
			end = HL_ROUND_UP(end + section.sh_size, ALIGNMENT);
		else if (i)
			section.sh_type = SHT_NOBITS;
		if (placed)
			placed[i] = section;
	}
	return end;
}

uint64_t hl_elf_copy_size(const struct hl_elf_copy *copy, enum hl_elf_content content)
{
	return lay_out(copy, content, NULL) + copy->header.e_shnum * sizeof *copy->sections;
}

static int copy_section(struct hl_elf_copy *copy, const ElfW(Shdr) * section, int target, uint64_t offset)
{
	int result = 0;

	for (uint64_t done = 0; result == 0 && done < section->sh_size; done += sizeof copy->buffer) {
		size_t count = HL_MIN(section->sh_size - done, sizeof copy->buffer);
		result = read_at(copy, section->sh_offset + done, copy->buffer, count)
		                 ? hl_sys_write_at(target, offset + done, copy->buffer, count)
		                 : -ESTALE;
	}
	return result;
}

static bool is_unchanged(const struct hl_elf_copy *copy)
{
	struct stat now;

	return hl_sys_fstat(copy->fd, &now) == 0 && now.st_size == copy->status.st_size &&
	       hl_nanoseconds(now.st_mtim) == hl_nanoseconds(copy->status.st_mtim);
}

int hl_elf_copy_write(struct hl_elf_copy *copy, enum hl_elf_content content, int target)
{
	ElfW(Ehdr) header = copy->header;
	uint64_t offset = sizeof header;

	header.e_phoff = header.e_phnum = 0;
	header.e_shoff = lay_out(copy, content, (ElfW(Shdr) *)copy->buffer);
	int result = hl_sys_write_at(target, header.e_shoff, copy->buffer,
	                             header.e_shnum * sizeof *copy->sections);
	for (size_t i = 0; result == 0 && i < header.e_shnum; i++) {
		if (!is_copied(copy, &copy->sections[i], content))
			continue;
		result = copy_section(copy, &copy->sections[i], target, offset);
		offset = HL_ROUND_UP(offset + copy->sections[i].sh_size, ALIGNMENT);
	}
	if (result == 0)
		result = is_unchanged(copy) ? hl_sys_write_at(target, 0, &header, sizeof header) : -ESTALE;
	return result;
}
