#include "report/symbols/elf/table.h"

#include "common/sys/strbuf.h"

#include <limits.h>
#include <string.h>

enum { START_SIZE = 48 };

/* Of several names for one function, prefer the one that callers write: strdup, not __strdup. */
static uint64_t preference(const char *name, const GElf_Sym *symbol)
{
	size_t underscores = hl_starts_with(name, "_Z") ? 0 : strspn(name, "_");

	return (underscores < 3 ? 3 - underscores : 0) * 2 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static bool is_code(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

bool hl_symbol_table_add(struct hl_symbol_table *table, Elf *elf, uint32_t type)
{
	Elf_Scn *section = hl_elf_section_of_type(elf, type);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Ehdr file;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getehdr(elf, &file) || !gelf_getshdr(section, &header))
		return false;
	uint64_t thumb_bit = file.e_machine == EM_ARM;
	for (int i = 1; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		const char *name = is_code(&symbol) ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
		/* Arm's $x and $d only tell code from data. */
		if (!name || !*name || (*name == '$' && !symbol.st_size))
			continue;
		uint64_t start = symbol.st_value & ~thumb_bit;
		/* Old versions of glibc give _start no size. */
		if (!symbol.st_size && start == file.e_entry && strcmp(name, "_start") == 0)
			symbol.st_size = START_SIZE;
		/* Of equal ranges the highest value wins: the preferred name, and then the first. */
		hl_code_ranges_add(&table->ranges, start, start + symbol.st_size,
		                   preference(name, &symbol) << 32 |
		                           (UINT32_MAX - (uint32_t)table->names.count));
		HL_PUSH(table->names, name);
		if (strcmp(name, "__lsan_default_suppressions") == 0) {
			table->suppressions = start;
			table->exports_suppressions |= type == SHT_DYNSYM;
		}
	}
	return true;
}

void hl_symbol_table_free(struct hl_symbol_table *table)
{
	free(table->names.items);
	free(table->ranges.items);
}

const char *hl_symbol_table_find(const struct hl_symbol_table *table, uint64_t address)
{
	uint64_t found = hl_code_ranges_find(&table->ranges, address);

	return found ? table->names.items[UINT32_MAX - (uint32_t)found] : NULL;
}
