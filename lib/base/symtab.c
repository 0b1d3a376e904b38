#include "base/symtab.h"

#include "base/program.h"
#include "common/sys.h"

#include <string.h>
#include <sys/mman.h>

/* NULL unless that much is there. */
static const void *part_at(const struct hl_symtab *table, uint64_t offset, uint64_t size)
{
	return offset <= table->size && size <= table->size - offset ? table->image + offset : NULL;
}

/* Run by way of the loader, the process has another file than the program's. */
static bool is_running_program(const struct hl_symtab *table)
{
	const ElfW(Ehdr) *elf = part_at(table, 0, sizeof *elf);
	size_t size = hl_program.header_count * sizeof *hl_program.headers;
	const void *headers = elf ? part_at(table, elf->e_phoff, size) : NULL;

	return headers && memcmp(headers, hl_program.headers, size) == 0;
}

bool hl_symtab_open(struct hl_symtab *table)
{
	int fd = hl_sys_open("/proc/self/exe", O_RDONLY);
	struct stat status;

	if (fd < 0)
		return false;
	hl_sys_fstat(fd, &status);
	long image = HL_SYS(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	hl_sys_close(fd);
	if (image < 0)
		return false;
	*table = (struct hl_symtab){ (const char *)image, (size_t)status.st_size };
	if (is_running_program(table))
		return true;
	hl_symtab_close(table);
	return false;
}

void hl_symtab_close(struct hl_symtab *table)
{
	HL_SYS(SYS_munmap, table->image, table->size);
}

/* NULL past the last. */
static const ElfW(Shdr) * section_at(const struct hl_symtab *table, size_t index)
{
	const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)table->image;
	const ElfW(Shdr) *sections = part_at(table, elf->e_shoff, elf->e_shnum * sizeof *sections);

	return sections && index < elf->e_shnum ? &sections[index] : NULL;
}

static bool is_named(const struct hl_symtab *table, const ElfW(Shdr) * strings, uint32_t offset,
                     const char *name, size_t size)
{
	const char *found = strings ? part_at(table, strings->sh_offset + offset, size) : NULL;

	return found && memcmp(found, name, size) == 0;
}

struct hl_symbol hl_symtab_find(const struct hl_symtab *table, const char *name)
{
	const ElfW(Shdr) * section;
	size_t size = strlen(name) + 1;

	for (size_t index = 0; (section = section_at(table, index)); index++) {
		const ElfW(Sym) *symbols = part_at(table, section->sh_offset, section->sh_size);
		if (section->sh_type != SHT_SYMTAB || !symbols)
			continue;
		const ElfW(Shdr) *strings = section_at(table, section->sh_link);
		for (size_t i = 0; i < section->sh_size / sizeof *symbols; i++)
			if (symbols[i].st_shndx != SHN_UNDEF &&
			    is_named(table, strings, symbols[i].st_name, name, size))
				return (struct hl_symbol){ (void *)(_r_debug.r_map->l_addr +
					                            symbols[i].st_value),
					                   _r_debug.r_map, symbols[i].st_size };
	}
	return (struct hl_symbol){ 0 };
}

bool hl_symtab_has_section(const struct hl_symtab *table, const char *name)
{
	const ElfW(Shdr) *strings = section_at(table, ((const ElfW(Ehdr) *)table->image)->e_shstrndx),
			 *section;

	for (size_t index = 0; (section = section_at(table, index)); index++)
		if (is_named(table, strings, section->sh_name, name, strlen(name) + 1))
			return true;
	return false;
}
