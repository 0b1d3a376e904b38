#include "bind/scopes.h"

#include "base/probe.h"
#include "bind/imports.h"

#include <string.h>

enum { BUILT_IN_SCOPES = 4, SEARCHED_BYTES = 2048 };

/* A part of glibc's private link_map. Its place there changes between versions, but it can be told by its
 * pointer to itself. */
struct scope_fields {
	const struct hl_lookup_scope *built_in[BUILT_IN_SCOPES];
	size_t capacity;
	const struct hl_lookup_scope *const *scopes; /* `built_in`, until that is too small */
	const struct hl_lookup_scope *own_scope;
};

static const struct scope_fields *fields_at(const struct link_map *map, size_t offset)
{
	return (const void *)((const char *)map + offset);
}

/* The program has one scope, its own, which is the global one. Returns 0 if the fields are not found. */
static size_t find_offset(const struct link_map *program)
{
	for (size_t offset = sizeof *program; offset < SEARCHED_BYTES; offset += sizeof(void *)) {
		const struct scope_fields *fields = fields_at(program, offset);
		bool enters_page = (uintptr_t)&fields->own_scope % HL_PROBE_STEP < sizeof *fields;
		if (enters_page && !hl_probe_readable((uintptr_t)&fields->own_scope, sizeof(void *)))
			break;
		if (fields->scopes == fields->built_in && fields->capacity == BUILT_IN_SCOPES &&
		    fields->own_scope && fields->own_scope == fields->built_in[0])
			return offset;
	}
	return 0;
}

const struct hl_lookup_scope *hl_scope_before_global(const struct link_map *map)
{
	static size_t offset;

	if (!offset && !(offset = find_offset(_r_debug.r_map)))
		return NULL;
	const struct hl_lookup_scope *first = fields_at(map, offset)->scopes[0];
	return first == fields_at(_r_debug.r_map, offset)->own_scope ? NULL : first;
}

const struct link_map *hl_scope_find_definer(const struct hl_lookup_scope *scope, const char *name,
                                             const char *version)
{
	for (unsigned i = 0; i < scope->count; i++) {
		const struct link_map *map = scope->binaries[i];
		struct hl_dynamic_tables tables = hl_dynamic_tables_of(map);
		uint32_t index = hl_symbol_index(&tables, name);
		if (!index)
			continue;
		const char *defined = hl_version_of_symbol(map, index);
		if (!defined || (version && strcmp(defined, version) == 0))
			return map;
		tables.wants_old = true;
		uint32_t old = hl_symbol_index(&tables, name);
		if (old)
			return tables.symbols[old].st_value == tables.symbols[index].st_value ? map : NULL;
		if (!version)
			return map;
	}
	return NULL;
}
