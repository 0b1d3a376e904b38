#include "base/symtab.h"

#include "base/program.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { SYMBOLS_AT_A_TIME = 4096 };

/* The bytes at `offset`, or NULL if the file is too short. */
static const void *part_at(const struct hl_symtab *table, uint64_t offset, uint64_t size)
{
	return offset <= table->size && size <= table->size - offset ? table->image + offset : NULL;
}

static bool has_headers(const struct hl_symtab *table, const ElfW(Phdr) * loaded, size_t count)
{
	const ElfW(Ehdr) *elf = part_at(table, 0, sizeof *elf);
	const void *headers = elf ? part_at(table, elf->e_phoff, count * sizeof *loaded) : NULL;

	return headers && memcmp(headers, loaded, count * sizeof *loaded) == 0;
}

bool hl_symtab_open_file(struct hl_symtab *table, const char *path, const ElfW(Phdr) * headers, size_t count)
{
	int fd = hl_sys_open(path, O_RDONLY | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return false;
	hl_sys_fstat(fd, &status);
	long image = HL_SYS(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	hl_sys_close(fd);
	if (image < 0)
		return false;
	*table = (struct hl_symtab){ (const char *)image, (size_t)status.st_size };
	if (has_headers(table, headers, count))
		return true;
	hl_symtab_close(table);
	return false;
}

/* Under `ld.so ./program`, /proc/self/exe is the loader. Its headers then differ, and this fails. */
bool hl_symtab_open(struct hl_symtab *table)
{
	return hl_symtab_open_file(table, "/proc/self/exe", hl_program.headers, hl_program.header_count);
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

void hl_symtab_visit(const struct hl_symtab *table, hl_symtab_visitor *visit, void *context)
{
	const ElfW(Shdr) * section;

	for (size_t index = 0; (section = section_at(table, index)); index++) {
		const ElfW(Sym) *symbols = part_at(table, section->sh_offset, section->sh_size);
		const ElfW(Shdr) *strings = section_at(table, section->sh_link);
		const char *names = strings ? part_at(table, strings->sh_offset, strings->sh_size) : NULL;
		if ((section->sh_type != SHT_SYMTAB && section->sh_type != SHT_DYNSYM) || !symbols ||
		    !names || !strings->sh_size || names[strings->sh_size - 1])
			continue;
		for (size_t i = 0; i < section->sh_size / sizeof *symbols; i++) {
			/* The pages that were read count in the program's RSS, and there can be 100 MB of
			 * them. */
			if (i % SYMBOLS_AT_A_TIME == SYMBOLS_AT_A_TIME - 1)
				HL_SYS(SYS_madvise, table->image, table->size, MADV_DONTNEED);
			if (symbols[i].st_shndx != SHN_UNDEF && symbols[i].st_name < strings->sh_size &&
			    !visit(&symbols[i], names + symbols[i].st_name, context))
				return;
		}
	}
}

struct name_search {
	const char *name;
	struct hl_symbol found;
};

static bool check_name(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct name_search *search = context;

	if (strcmp(name, search->name) != 0)
		return true;
	search->found = (struct hl_symbol){ (void *)(_r_debug.r_map->l_addr + symbol->st_value),
		                            _r_debug.r_map, symbol->st_size };
	return false;
}

struct hl_symbol hl_symtab_find(const struct hl_symtab *table, const char *name)
{
	struct name_search search = { .name = name };

	hl_symtab_visit(table, check_name, &search);
	return search.found;
}

bool hl_symtab_has_section(const struct hl_symtab *table, const char *name)
{
	const ElfW(Shdr) *strings = section_at(table, ((const ElfW(Ehdr) *)table->image)->e_shstrndx),
			 *section;

	for (size_t index = 0; strings && (section = section_at(table, index)); index++) {
		const char *found = part_at(table, strings->sh_offset + section->sh_name, strlen(name) + 1);
		if (found && memcmp(found, name, strlen(name) + 1) == 0)
			return true;
	}
	return false;
}
