#include "base/symbols.h"

#include <stdint.h>
#include <string.h>

static uintptr_t distance(uintptr_t a, uintptr_t b)
{
	return HL_MIN(a - b, b - a);
}

/* The loader adds the load bias to the addresses in a dynamic section, unless that is read-only as in the
 * vDSO. A binary can be linked at any address: gVisor's vDSO is linked at a negative one. So the right
 * interpretation is the one nearer to the section itself. If the bias is so small that both are near, an
 * address below the bias cannot include it. */
const void *hl_dynamic_address(const struct link_map *object, uintptr_t value)
{
	const uintptr_t larger_than_any_binary = (uintptr_t)1 << 36;
	uintptr_t bias = object->l_addr, section = (uintptr_t)object->l_ld;
	bool lacks_bias = distance(bias, 0) < larger_than_any_binary
	                          ? (intptr_t)value < (intptr_t)bias
	                          : distance(value + bias, section) < distance(value, section);

	return (const void *)(lacks_bias ? value + bias : value);
}

struct hl_dynamic_tables hl_dynamic_tables_of(const struct link_map *object)
{
	struct hl_dynamic_tables tables = { 0 };

	for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = hl_dynamic_address(object, entry->d_un.d_ptr);
		else if (entry->d_tag == DT_STRTAB)
			tables.strings = hl_dynamic_address(object, entry->d_un.d_ptr);
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = hl_dynamic_address(object, entry->d_un.d_ptr);
		else if (entry->d_tag == DT_HASH)
			tables.sysv_hash = hl_dynamic_address(object, entry->d_un.d_ptr);
		else if (entry->d_tag == DT_VERSYM)
			tables.versions = hl_dynamic_address(object, entry->d_un.d_ptr);
		else if (entry->d_tag == DT_VERNEED)
			tables.needs = hl_dynamic_address(object, entry->d_un.d_ptr);
	}
	return tables;
}

/* Updates *best, and says whether the search is over. A version that is not the default is used if there is
 * no other: libc_malloc_debug.so has no default versions. */
static bool consider(const struct hl_dynamic_tables *tables, uint32_t index, const char *name, uint32_t *best)
{
	enum { NOT_DEFAULT = 0x8000 };
	const ElfW(Sym) *symbol = &tables->symbols[index];

	if ((symbol->st_shndx == SHN_UNDEF) != tables->wants_import ||
	    ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
	    strcmp(tables->strings + symbol->st_name, name) != 0)
		return false;
	bool is_default = !tables->versions || !(tables->versions[index] & NOT_DEFAULT);
	if (tables->wants_old && is_default)
		return false;
	*best = index;
	return is_default;
}

static uint32_t search_gnu(const struct hl_dynamic_tables *tables, const char *name)
{
	uint32_t bucket_count = tables->gnu_hash[0], first_hashed = tables->gnu_hash[1], hash = 5381,
		 best = 0;
	const uint32_t *buckets = tables->gnu_hash + 4 + tables->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
	const uint32_t *chain = buckets + bucket_count;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		uint32_t link = chain[index - first_hashed];
		if (((link | 1) == (hash | 1) && consider(tables, index, name, &best)) || link & 1)
			break;
	}
	return best;
}

static uint32_t search_sysv(const struct hl_dynamic_tables *tables, const char *name)
{
	uint32_t bucket_count = tables->sysv_hash[0], hash = 0, best = 0;
	const uint32_t *buckets = tables->sysv_hash + 2, *chain = buckets + bucket_count;

	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (unsigned char)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
	while (index && !consider(tables, index, name, &best))
		index = chain[index];
	return best;
}

uint32_t hl_symbol_index(const struct hl_dynamic_tables *tables, const char *name)
{
	if (!tables->symbols || !tables->strings)
		return 0;
	return tables->gnu_hash    ? search_gnu(tables, name)
	       : tables->sysv_hash ? search_sysv(tables, name)
	                           : 0;
}

struct hl_symbol hl_symbol_in(const struct link_map *object, const char *name)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);
	uint32_t index = hl_symbol_index(&tables, name);

	if (!index)
		return (struct hl_symbol){ 0 };
	void *address = (void *)(object->l_addr + tables.symbols[index].st_value);
	if (ELF64_ST_TYPE(tables.symbols[index].st_info) == STT_GNU_IFUNC)
		address = ((void *(*)(unsigned long, void *))address)(0, NULL);
	return (struct hl_symbol){ address, object, tables.symbols[index].st_size };
}

void *hl_symbol_old_in(const struct link_map *object, const char *name)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object);

	tables.wants_old = true;
	uint32_t index = hl_symbol_index(&tables, name);
	return index ? (void *)(object->l_addr + tables.symbols[index].st_value) : NULL;
}

/* Objects are listed in the order in which the loader searches them. */
static struct hl_symbol search_from(const struct link_map *object, const char *name)
{
	for (; object; object = object->l_next) {
		struct hl_symbol symbol = hl_symbol_in(object, name);
		if (symbol.object)
			return symbol;
	}
	return (struct hl_symbol){ 0 };
}

const struct link_map *hl_symbol_own_object(void)
{
	const struct link_map *object = _r_debug.r_map;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

const struct link_map *hl_symbol_glibc(void)
{
	return hl_symbol_next("gnu_get_libc_version").object;
}

struct hl_symbol hl_symbol_first(const char *name)
{
	return search_from(_r_debug.r_map, name);
}

struct hl_symbol hl_symbol_next(const char *name)
{
	const struct link_map *own = hl_symbol_own_object();
	struct hl_symbol symbol = search_from(own ? own->l_next : _r_debug.r_map, name);

	if (symbol.address)
		return symbol;
	/* Loaded by dlopen, the library comes after libc. */
	symbol = hl_symbol_first(name);
	return symbol.object == own ? (struct hl_symbol){ 0 } : symbol;
}
