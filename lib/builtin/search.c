#include "builtin/search.h"

#include "common/sys/strbuf.h"

#include <string.h>

/* In a stripped library, the allocator's static functions lie between those that have names. */
enum { WIDEST_GAP = 16 << 10 };

struct marker_search {
	struct hl_found_allocators *search;
	unsigned families;
	bool has_python;
};

static void add_allocator(struct hl_found_allocators *search, enum hl_family_id family, const char *prefix,
                          size_t length)
{
	struct hl_found_allocator *found = search->found;

	for (; found < search->found + search->count; found++)
		if (found->family == family && strncmp(found->prefix, prefix, length) == 0 &&
		    strlen(found->prefix) == length)
			return;
	if (search->count == HL_MOST_FOUND || length >= sizeof found->prefix)
		return;
	found->family = family;
	memcpy(found->prefix, prefix, length);
	search->count++;
}

static bool look_for_markers(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct marker_search *markers = context;

	if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
		return true; /* C++ and Rust */
	size_t length = strlen(name);
	markers->has_python |= strcmp(name, "PyMem_SetAllocator") == 0;
	for (int family = 0; family < HL_FAMILY_COUNT; family++) {
		for (const char *const *marker = hl_families[family].markers;
		     markers->families >> family & 1 && *marker; marker++) {
			size_t prefix = length - strlen(*marker);
			/* Only a later marker may be a variable. folly has a pointer called mallocx. */
			if (prefix <= length && strcmp(name + prefix, *marker) == 0 &&
			    (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
			     marker != hl_families[family].markers) &&
			    (!prefix || family == HL_JEMALLOC || name[prefix - 1] == '_'))
				add_allocator(markers->search, family, name, prefix);
		}
	}
	return true;
}

void hl_search_add_entry(struct hl_found_allocator *allocator, struct hl_found_entry entry)
{
	for (size_t i = 0; i < allocator->entry_count; i++) {
		struct hl_found_entry *known = &allocator->entries[i];
		if (known->code.start != entry.code.start)
			continue;
		/* The linker may have folded two functions that do the same. */
		known->kind.may_throw |= entry.kind.may_throw;
		known->kind.is_vague |= entry.kind.is_vague;
		known->lacks_prefix &= entry.lacks_prefix;
		if (known->kind.role == HL_FREES_IF_OWN && entry.kind.role == HL_FREES)
			known->kind.role = HL_FREES;
		return;
	}
	if (allocator->entry_count < HL_MOST_ENTRIES)
		allocator->entries[allocator->entry_count++] = entry;
	else
		allocator->is_cut = true;
}

static void add_slow_path(struct hl_found_allocator *allocator, uintptr_t address)
{
	for (size_t i = 0; i < allocator->slow_path_count; i++)
		if (allocator->slow_paths[i] == address)
			return;
	if (allocator->slow_path_count < HL_MOST_SLOW_PATHS)
		allocator->slow_paths[allocator->slow_path_count++] = address;
}

static uintptr_t gap_between(struct hl_code_span a, struct hl_code_span b)
{
	return a.end < b.start ? b.start - a.end : b.end < a.start ? a.start - b.end : 0;
}

static struct hl_code_span joined(struct hl_code_span a, struct hl_code_span b)
{
	return (struct hl_code_span){ HL_MIN(a.start, b.start), HL_MAX(a.end, b.end) };
}

/* Symbols come in no order, so a span may grow to meet another. Without room, the two nearest are joined. */
static void add_span(struct hl_found_allocator *allocator, struct hl_code_span code)
{
	struct hl_code_span *spans = allocator->spans, *first = NULL, *second = NULL;

	for (size_t i = 0; i < allocator->span_count; i++) {
		if (gap_between(spans[i], code) <= WIDEST_GAP) {
			spans[i] = joined(spans[i], code);
			return;
		}
	}
	spans[allocator->span_count++] = code;
	if (allocator->span_count < HL_MOST_SPANS)
		return;
	for (struct hl_code_span *a = spans; a < spans + HL_MOST_SPANS; a++) {
		for (struct hl_code_span *b = a + 1; b < spans + HL_MOST_SPANS; b++) {
			if (!first || gap_between(*a, *b) < gap_between(*first, *second)) {
				first = a;
				second = b;
			}
		}
	}
	*first = joined(*first, *second);
	*second = spans[--allocator->span_count];
}

static struct hl_entry_kind kind_of(const struct hl_found_allocator *allocator, const char *name)
{
	size_t prefix = strlen(allocator->prefix);

	if (strncmp(name, allocator->prefix, prefix) != 0)
		return (struct hl_entry_kind){ .role = HL_NO_ENTRY };
	return hl_entry_kind_of(allocator->family, name + prefix, hl_plain_length(name + prefix));
}

bool hl_search_is_own(const struct hl_found_allocator *allocator, const char *name)
{
	const struct hl_family *family = &hl_families[allocator->family];

	return kind_of(allocator, name).role != HL_NO_ENTRY || hl_name_has_any(name, family->internals) ||
	       hl_name_has_any(name, family->slow_paths);
}

/* For a name such as sdallocx. A plain malloc or free may be any allocator's. */
static void add_if_prefix_is_missing(struct hl_found_allocator *allocator, struct hl_code_span code,
                                     const char *name)
{
	size_t length = strlen(name);
	struct hl_entry_kind kind = hl_entry_kind_of(allocator->family, name, length);

	if (kind.role != HL_NO_ENTRY && length == hl_plain_length(name) &&
	    hl_standard_kind_of(name, length).role == HL_NO_ENTRY)
		hl_search_add_entry(allocator, (struct hl_found_entry){ code, kind, true });
}

static void classify(struct hl_found_allocator *allocator, struct hl_code_span code, const char *name)
{
	const struct hl_family *family = &hl_families[allocator->family];
	struct hl_entry_kind kind = kind_of(allocator, name);
	const char *suffix = name + hl_plain_length(name);
	bool is_called = !strstr(suffix, ".cold");

	/* A copy of an entry has other arguments, or lacks a start that was inlined. */
	if (kind.role != HL_NO_ENTRY && *suffix != '.')
		hl_search_add_entry(allocator, (struct hl_found_entry){ code, kind, false });
	else if (is_called && ((kind.role != HL_NO_ENTRY && kind.role < HL_TELLS_SIZE) ||
	                       hl_name_has_any(name, family->slow_paths)))
		add_slow_path(allocator, code.start);
	else if (*allocator->prefix && kind.role == HL_NO_ENTRY)
		add_if_prefix_is_missing(allocator, code, name);
	if (is_called && (hl_name_has_any(name, family->internals) ||
	                  (allocator->family == HL_JEMALLOC && *allocator->prefix &&
	                   hl_starts_with(name, allocator->prefix))))
		add_span(allocator, code);
	allocator->has_internals |= kind.role == HL_NO_ENTRY && hl_search_is_own(allocator, name);
}

static bool look_for_functions(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct hl_found_allocators *search = context;
	struct hl_code_span code = { symbol->st_value, symbol->st_value + symbol->st_size };
	/* Most names are of this kind, and only tcmalloc and TBB have namespaces. */
	bool is_in_namespace = hl_starts_with(name, "_ZN") || hl_starts_with(name, "_R");

	for (size_t i = 0; ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && i < search->count; i++)
		if (!is_in_namespace || search->found[i].family >= HL_TCMALLOC)
			classify(&search->found[i], code, name);
	return true;
}

static bool has_role(const struct hl_found_allocator *allocator, enum hl_entry_role role)
{
	for (size_t i = 0; i < allocator->entry_count; i++)
		if (allocator->entries[i].kind.role == role && !allocator->entries[i].lacks_prefix)
			return true;
	return false;
}

bool hl_search_is_whole(const struct hl_found_allocator *allocator)
{
	return has_role(allocator, HL_ALLOCATES) && has_role(allocator, HL_FREES);
}

static void drop_entries_without_prefix(struct hl_found_allocator *allocator)
{
	size_t kept = 0;

	for (size_t i = 0; i < allocator->entry_count; i++)
		if (!allocator->entries[i].lacks_prefix)
			allocator->entries[kept++] = allocator->entries[i];
	allocator->entry_count = kept;
}

bool hl_search_has_entry_at(const struct hl_found_allocator *allocator, uintptr_t address)
{
	for (size_t i = 0; i < allocator->entry_count; i++)
		if (allocator->entries[i].code.start == address)
			return true;
	return false;
}

/* What looked like a copy of an entry may be only another name for it, such as GCC's mi_free.localalias. */
static void drop_slow_paths_that_are_entries(struct hl_found_allocator *allocator)
{
	for (size_t i = allocator->slow_path_count; i-- > 0;)
		if (hl_search_has_entry_at(allocator, allocator->slow_paths[i]))
			allocator->slow_paths[i] = allocator->slow_paths[--allocator->slow_path_count];
}

void hl_search_allocators(const struct hl_symtab *symtab, unsigned families,
                          struct hl_found_allocators *search)
{
	struct marker_search markers = { search, families, false };

	hl_symtab_visit(symtab, look_for_markers, &markers);
	if (search->count)
		hl_symtab_visit(symtab, look_for_functions, search);
	bool has_whole = false;
	for (size_t i = 0; i < search->count; i++) {
		drop_slow_paths_that_are_entries(&search->found[i]);
		has_whole |= hl_search_is_whole(&search->found[i]);
	}
	for (size_t i = search->count; i-- > 0;) {
		const struct hl_found_allocator *found = &search->found[i];
		if (!found->entry_count || (has_whole && !hl_search_is_whole(found)) ||
		    (markers.has_python && found->family == HL_MIMALLOC))
			hl_search_remove(search, i);
	}
	/* Among several allocators, a name without a prefix may be another one's. */
	for (size_t i = 0; search->count > 1 && i < search->count; i++)
		drop_entries_without_prefix(&search->found[i]);
}

void hl_search_remove(struct hl_found_allocators *search, size_t index)
{
	struct hl_found_allocator *found = &search->found[index];

	memmove(found, found + 1, (--search->count - index) * sizeof *found);
}
