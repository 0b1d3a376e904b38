#include "bind/imports.h"

#include "bind/slots.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

uintptr_t hl_dynamic_value(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

static void count_symbol(struct hl_slot slot, void *context)
{
	uint32_t *count = context;

	*count = HL_MAX(*count, slot.symbol + 1);
}

/* How many of the first symbols may be imports. Under a GNU hash table, they come before the first hashed
 * symbol. If no symbol is hashed, GNU ld gives that index as 1, and only the relocations tell. */
static uint32_t import_range(const struct link_map *object, const struct hl_dynamic_tables *tables)
{
	const uint32_t *hash = tables->gnu_hash ? tables->gnu_hash : tables->sysv_hash;
	uint32_t count = tables->symbols && tables->strings && hash ? hash[1] : 0;

	if (count == 1)
		hl_slots_visit(object, count_symbol, &count);
	return count;
}

/* The import's index, or 0. This runs for each import of each binary, so it seldom calls strcmp. */
static uint32_t find_import(const struct link_map *object, const char *name)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);

	for (uint32_t index = 1, count = import_range(object, &tables); index < count; index++) {
		const char *other = tables.strings + tables.symbols[index].st_name;
		if (other[0] == name[0] && other[1] == name[1] &&
		    tables.symbols[index].st_shndx == SHN_UNDEF && strcmp(other, name) == 0)
			return index;
	}
	/* GNU ld also hashes the imports of a program that takes their addresses. */
	tables.wants_import = true;
	return object == _r_debug.r_map ? hl_symbol_index(&tables, name) : 0;
}

bool hl_is_imported(const struct link_map *object, const char *name)
{
	return find_import(object, name);
}

static const char *needed_version(const struct hl_dynamic_tables *tables, unsigned number)
{
	for (const ElfW(Verneed) *need = tables->needs; need;
	     need = need->vn_next ? (const void *)((const char *)need + need->vn_next) : NULL) {
		const ElfW(Vernaux) *version = (const void *)((const char *)need + need->vn_aux);
		for (int i = 0; i < need->vn_cnt; i++) {
			if (version->vna_other == number)
				return tables->strings + version->vna_name;
			version = (const void *)((const char *)version + version->vna_next);
		}
	}
	return NULL;
}

static const char *defined_version(const struct link_map *object, const char *strings, unsigned number)
{
	uintptr_t table = hl_dynamic_value(object, DT_VERDEF);

	for (const ElfW(Verdef) *version = table ? hl_dynamic_address(object, table) : NULL; version;
	     version = version->vd_next ? (const void *)((const char *)version + version->vd_next) : NULL) {
		const ElfW(Verdaux) *name = (const void *)((const char *)version + version->vd_aux);
		if (version->vd_ndx == number)
			return strings + name->vda_name;
	}
	return NULL;
}

const char *hl_version_of_symbol(const struct link_map *object, uint32_t index)
{
	enum { NUMBER_MASK = 0x7fff };
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);
	unsigned number = tables.versions ? tables.versions[index] & NUMBER_MASK : VER_NDX_GLOBAL;

	if (number <= VER_NDX_GLOBAL)
		return NULL;
	return tables.symbols[index].st_shndx == SHN_UNDEF ? needed_version(&tables, number)
	                                                   : defined_version(object, tables.strings, number);
}

const char *hl_imported_version(const struct link_map *object, const char *name)
{
	return hl_version_of_symbol(object, find_import(object, name));
}

void hl_withdraw_exports(const struct link_map *object, const ElfW(Ehdr) * header, const char *const *names,
                         size_t count)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);
	const ElfW(Phdr) *segment = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);

	/* The symbol table is in the first segment. */
	while (segment->p_type != PT_LOAD)
		segment++;
	int access = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
	if (!count || !tables.symbols || segment->p_flags & PF_W ||
	    (uintptr_t)tables.symbols - (uintptr_t)header >= segment->p_memsz ||
	    HL_SYS(SYS_mprotect, header, segment->p_memsz, access | PROT_WRITE) < 0)
		return;
	for (size_t i = 0; i < count; i++) {
		ElfW(Sym) *symbol = (ElfW(Sym) *)&tables.symbols[hl_symbol_index(&tables, names[i])];
		symbol->st_shndx = SHN_UNDEF;
		symbol->st_value = 0;
	}
	HL_SYS(SYS_mprotect, header, segment->p_memsz, access);
}
