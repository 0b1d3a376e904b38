#include "bind/imports.h"

#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

/* The import's index, or 0. Under a GNU hash table, the imports come before the first hashed symbol. */
static uint32_t find_import(const struct hl_dynamic_tables *tables, const char *name)
{
	const uint32_t *hash = tables->gnu_hash ? tables->gnu_hash : tables->sysv_hash;

	for (uint32_t index = 1; tables->symbols && tables->strings && hash && index < hash[1]; index++)
		if (tables->symbols[index].st_shndx == SHN_UNDEF &&
		    strcmp(tables->strings + tables->symbols[index].st_name, name) == 0)
			return index;
	return 0;
}

bool hl_is_imported(const struct link_map *object, const char *name)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);

	return find_import(&tables, name);
}

const char *hl_imported_version(const struct link_map *object, const char *name)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);
	uint32_t index = tables.versions ? find_import(&tables, name) : 0;

	for (const ElfW(Verneed) *need = index ? tables.needs : NULL; need;
	     need = need->vn_next ? (const void *)((const char *)need + need->vn_next) : NULL) {
		const ElfW(Vernaux) *version = (const void *)((const char *)need + need->vn_aux);
		for (int i = 0; i < need->vn_cnt; i++) {
			if (version->vna_other == tables.versions[index])
				return tables.strings + version->vna_name;
			version = (const void *)((const char *)version + version->vna_next);
		}
	}
	return NULL;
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
