#include "builtin/install.h"

#include "base/memory.h"
#include "base/program.h"
#include "base/settings.h"
#include "bind/detour.h"
#include "builtin/candidates.h"
#include "builtin/hooks.h"
#include "builtin/imports.h"
#include "builtin/inlining.h"
#include "store/allocators.h"
#include "store/message.h"

#include <string.h>

/* What the hooks of one allocator need, for as long as its binary is loaded. */
struct hook_set {
	struct hook_set *next;
	size_t size;
	const struct link_map *map;
	uint64_t identity;
	struct hl_hooked_allocator allocator;
	struct hl_hooked_entry entries[];
};

static struct hook_set *hook_sets;

struct examination {
	struct hl_found_allocators search;
	struct hl_detour detours[HL_MOST_ENTRIES];
};

static bool is_loaded(const struct hook_set *set)
{
	const struct link_map *map = _r_debug.r_map;

	while (map && map != set->map)
		map = map->l_next;
	return map && hl_object_identity(map) == set->identity;
}

/* A library that is loaded anew often gets its old link_map and addresses again. */
static void drop_unloaded(const struct link_map *fresh)
{
	for (struct hook_set **link = &hook_sets, *set; (set = *link);) {
		if (set->map != fresh && is_loaded(set)) {
			link = &set->next;
			continue;
		}
		*link = set->next;
		hl_memory_unmap(set, set->size);
	}
}

/* TBB's malloc is in a second library, which calls the first. */
static bool is_behind_malloc(const struct hl_object *object, const struct hl_found_allocator *found)
{
	return hl_allocator.object == object->map ||
	       (found->family == HL_TBB && hl_symbol_in(hl_allocator.object, "__TBB_malloc_proxy").address &&
	        hl_symbol_first("scalable_malloc").object == object->map);
}

static void describe(const struct hl_object *object, const struct hl_found_allocator *found,
                     struct hl_hooked_allocator *allocator)
{
	allocator->family = found->family;
	allocator->sized.is_malloc = is_behind_malloc(object, found);
	allocator->sized.usable_size = allocator->sized.is_malloc ? hl_allocator.usable_size : NULL;
	for (const struct hl_found_entry *entry = found->entries; entry < found->entries + found->entry_count;
	     entry++) {
		void *code = (void *)(object->map->l_addr + entry->code.start);
		if (entry->kind.role == HL_TELLS_SIZE && !allocator->sized.is_malloc)
			allocator->sized.usable_size = code;
		else if (entry->kind.role == HL_VISITS_BLOCKS)
			allocator->visit_blocks = code;
		else if (entry->kind.role == HL_TELLS_IF_OWN)
			allocator->is_own = code;
	}
}

/* Returns how many detours it has described. */
static size_t prepare(const struct hl_object *object, const struct hl_found_allocator *found,
                      struct hook_set *set, struct hl_detour *detours)
{
	size_t count = 0;

	describe(object, found, &set->allocator);
	for (const struct hl_found_entry *entry = found->entries; entry < found->entries + found->entry_count;
	     entry++) {
		char *code = (char *)(object->map->l_addr + entry->code.start);
		struct hl_hooked_entry *hooked = &set->entries[count];
		if (entry->kind.role >= HL_TELLS_SIZE)
			continue;
		*hooked = (struct hl_hooked_entry){ .allocator = &set->allocator, .kind = entry->kind };
		detours[count++] = (struct hl_detour){ code, entry->code.end - entry->code.start,
			                               hl_builtin_prepare_hook(hooked), hooked,
			                               (void **)&hooked->original };
	}
	return count;
}

/* Whether each entry starts as the file says. A debugger's breakpoint must not be moved, and the file may
 * have been replaced since it was loaded. */
static bool is_as_in_file(const struct hl_object *object, const struct hl_symtab *symtab,
                          const struct hl_found_allocator *found)
{
	enum { COMPARED = 32 };

	for (const struct hl_found_entry *entry = found->entries; entry < found->entries + found->entry_count;
	     entry++) {
		const char *code = hl_code_in_file(object, symtab, entry->code);
		if (!code || memcmp(code, (const void *)(object->map->l_addr + entry->code.start),
		                    HL_MIN(entry->code.end - entry->code.start, (size_t)COMPARED)) != 0)
			return false;
	}
	return true;
}

static enum hl_allocator_outcome patch(const struct hl_object *object, const struct hl_detour *detours,
                                       size_t count)
{
	static const enum hl_allocator_outcome outcomes[] = {
		[HL_DETOUR_DONE] = HL_ALLOCATOR_HOOKED,
		[HL_DETOUR_UNKNOWN_CODE] = HL_ALLOCATOR_UNKNOWN_CODE,
		[HL_DETOUR_FORBIDDEN] = HL_ALLOCATOR_FORBIDDEN,
		[HL_DETOUR_NO_ROOM] = HL_ALLOCATOR_NO_ROOM,
	};
	struct hl_loaded_binary binary = hl_object_binary(object);

	return outcomes[hl_detours_install(binary, detours, count)];
}

static enum hl_allocator_outcome hook(const struct hl_object *object, const struct hl_symtab *symtab,
                                      const struct hl_found_allocator *found, struct hl_detour *detours,
                                      bool is_idle)
{
	size_t size = sizeof(struct hook_set) + found->entry_count * sizeof(struct hl_hooked_entry);
	struct hook_set *set = found->is_cut ? NULL : hl_memory_map(size);

	if (!set)
		return HL_ALLOCATOR_NO_ROOM;
	*set = (struct hook_set){ hook_sets, size, object->map, .identity = hl_object_identity(object->map) };
	size_t count = prepare(object, found, set, detours);
	enum hl_allocator_outcome outcome = HL_ALLOCATOR_BUSY;
	if (is_idle)
		outcome = is_as_in_file(object, symtab, found) ? patch(object, detours, count)
		                                               : HL_ALLOCATOR_UNKNOWN_CODE;
	if (outcome != HL_ALLOCATOR_HOOKED && object->map != hl_allocator.object) {
		hl_memory_unmap(set, size);
		return outcome;
	}
	if (outcome != HL_ALLOCATOR_HOOKED) {
		for (size_t i = 0; i < count; i++)
			*detours[i].original = detours[i].code;
		hl_builtin_imports_start(object->map, set->entries, count);
	}
	for (size_t i = 0; object->map == hl_allocator.object && i < count; i++)
		hl_allocator_bypass_patch(detours[i].code, *detours[i].original);
	hook_sets = set;
	for (size_t i = 0; i < found->span_count; i++)
		hl_allocator_add_code(object->map->l_addr + found->spans[i].start,
		                      object->map->l_addr + found->spans[i].end);
	return HL_ALLOCATOR_HOOKED;
}

/* A stripped library exports all that its callers use. A stripped program exports only some entries, and
 * nothing tells what was inlined. */
static enum hl_allocator_outcome try_to_hook(const struct hl_object *object, const struct hl_symtab *symtab,
                                             struct examination *work, struct hl_found_allocator *found,
                                             bool is_idle)
{
	if (object->map == _r_debug.r_map && !hl_symtab_has_section(symtab, ".symtab"))
		return HL_ALLOCATOR_STRIPPED;
	/* A program's imitation may have entries so simple that its callers rely on the registers they spare.
	 */
	if (object->map == _r_debug.r_map && !found->has_internals)
		return HL_ALLOCATOR_UNKNOWN_CODE;
	if (hl_allocator_is_inlined(object, symtab, &work->search, found))
		return HL_ALLOCATOR_INLINED;
	return hook(object, symtab, found, work->detours, is_idle);
}

static const char *path_of(const struct hl_object *object)
{
	return object->map == _r_debug.r_map ? hl_program.executable : object->map->l_name;
}

/* That an allocator is inlined or stripped is nothing unusual, and is left to the report. */
static void tell(const struct hl_object *object, enum hl_family_id family, enum hl_allocator_outcome outcome)
{
	struct hl_allocator_entry entry = { .outcome = outcome };

	HL_SNPRINTF(entry.family, "%s", hl_families[family].name);
	HL_SNPRINTF(entry.binary, "%s", hl_path_name(path_of(object)));
	if (!hl_allocators_add(&entry) || outcome <= HL_ALLOCATOR_STRIPPED)
		return;
	struct hl_strbuf text = hl_message_begin();
	hl_strbuf_format(&text, "the %s in ", entry.family);
	hl_strbuf_add_shell_word(&text, entry.binary);
	hl_strbuf_format(&text, " is not hooked: %s", hl_outcome_rows[outcome].cause);
	hl_message_end(&text);
}

static bool forwards_to_another(const struct hl_object *object, const struct hl_symtab *symtab,
                                const struct hl_found_allocators *search, size_t index)
{
	const struct hl_found_allocator *found = &search->found[index];

	for (const struct hl_found_allocator *other = search->found; other < search->found + search->count;
	     other++)
		if (other != found && other->family == found->family &&
		    hl_allocator_forwards(object, symtab, found, other))
			return true;
	return false;
}

static void examine_file(const struct hl_object *object, const struct hl_symtab *symtab, unsigned families,
                         bool is_idle)
{
	struct examination *work = hl_memory_map(sizeof *work);

	if (!work)
		return;
	struct hl_found_allocators *search = &work->search;
	hl_search_allocators(symtab, families, search);
	if (search->count)
		drop_unloaded(object->map);
	for (size_t i = search->count; i-- > 0;)
		if (forwards_to_another(object, symtab, search, i))
			hl_search_remove(search, i);
	/* An allocator may have been inlined so much that entries are gone. */
	for (struct hl_found_allocator *found = search->found; found < search->found + search->count;
	     found++) {
		if (hl_search_is_whole(found))
			tell(object, found->family, try_to_hook(object, symtab, work, found, is_idle));
		else if (hl_allocator_is_inlined(object, symtab, search, found))
			tell(object, found->family, HL_ALLOCATOR_INLINED);
	}
	hl_memory_unmap(work, sizeof *work);
}

void hl_builtin_examine(const struct hl_object *object, bool is_idle)
{
	struct hl_symtab symtab;

	if (!HL_SETTING(C_BUILT_IN) || !HL_SETTING(C_MALLOC) || object->map->l_ld == _DYNAMIC)
		return;
	hl_allocator_drop_code(object->start, object->end);
	hl_builtin_imports_redirect(object);
	unsigned families = hl_candidates_in(object);
	if (!families || object->map == hl_symbol_glibc())
		return;
	if ((object->map == _r_debug.r_map && hl_symtab_open(&symtab)) ||
	    hl_symtab_open_file(&symtab, path_of(object), object->headers, object->header_count)) {
		examine_file(object, &symtab, families, is_idle);
		hl_symtab_close(&symtab);
	}
}
