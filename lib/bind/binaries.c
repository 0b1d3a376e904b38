#include "bind/binaries.h"

#include "base/probe.h"
#include "base/program.h"
#include "bind/imports.h"

const struct link_map *hl_binaries_next(const struct link_map *previous)
{
	const struct link_map *map = previous ? previous->l_next : _r_debug.r_map;

	return hl_probe_readable((uintptr_t)map, sizeof *map) && map->l_prev == previous ? map : NULL;
}

struct hl_symbol hl_binaries_find_after(const struct link_map *object, const char *name)
{
	struct hl_symbol symbol = { 0 };

	while (!symbol.address && object && (object = hl_program_next_library(object)))
		symbol = hl_symbol_in(object, name);
	return symbol;
}

bool hl_binaries_import(const char *name)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = hl_program_next_library(map))
		if (hl_is_imported(map, name))
			return true;
	return false;
}
