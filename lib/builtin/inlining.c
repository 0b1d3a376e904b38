#include "builtin/inlining.h"

#include "base/memory.h"
#include "bind/detour.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

/* An allocator calls its own slow paths a few hundred times at most. */
enum { MOST_CALLS = 4096, CODE_AT_A_TIME = 512 << 10, LONGEST_BRANCH = 8, LONGEST_WRAPPER = 16 };

struct slow_calls {
	const struct hl_found_allocators *search;
	struct hl_found_allocator *allocator;
	uintptr_t base; /* of the code that is being searched */
	size_t count;
	bool is_from_own_entry, is_from_sibling, has_foreign; /* who makes some call */
	uintptr_t addresses[MOST_CALLS];                      /* rising */
};

static void add_call(size_t offset, void *context)
{
	struct slow_calls *calls = context;

	if (calls->count < MOST_CALLS)
		calls->addresses[calls->count++] = calls->base + offset;
	else
		calls->has_foreign = true;
}

static bool is_code_in_file(const struct hl_symtab *symtab, const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_offset <= symtab->size &&
	       segment->p_filesz <= symtab->size - segment->p_offset;
}

const char *hl_code_in_file(const struct hl_object *object, const struct hl_symtab *symtab,
                            struct hl_code_span code)
{
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *segment = &object->headers[i];
		if (is_code_in_file(symtab, segment) && segment->p_flags & PF_R &&
		    code.start >= segment->p_vaddr && code.start <= code.end &&
		    code.end - segment->p_vaddr <= segment->p_filesz)
			return symtab->image + segment->p_offset + (code.start - segment->p_vaddr);
	}
	return NULL;
}

/* Reads the file a part at a time, and not the loaded code, which would stay in the program's RSS. */
static void find_calls(const struct hl_symtab *symtab, const ElfW(Phdr) * segment, struct slow_calls *calls)
{
	for (size_t done = 0; done < segment->p_filesz; done += CODE_AT_A_TIME) {
		calls->base = segment->p_vaddr + done;
		hl_branches_find(symtab->image + segment->p_offset + done,
		                 HL_MIN(segment->p_filesz - done, (size_t)CODE_AT_A_TIME + LONGEST_BRANCH),
		                 calls->base, calls->allocator->slow_paths, calls->allocator->slow_path_count,
		                 add_call, calls);
		HL_SYS(SYS_madvise, symtab->image, symtab->size, MADV_DONTNEED);
	}
}

static bool has_call_in(const struct slow_calls *calls, struct hl_code_span code)
{
	size_t low = 0, high = calls->count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (calls->addresses[middle] < code.start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < calls->count && calls->addresses[low] < code.end;
}

/* Another build of the same family in the binary. Its slow paths may have the same names. */
static const struct hl_found_allocator *next_sibling(const struct slow_calls *calls,
                                                     const struct hl_found_allocator *previous)
{
	const struct hl_found_allocators *search = calls->search;

	for (const struct hl_found_allocator *other = previous ? previous + 1 : search->found;
	     other < search->found + search->count; other++)
		if (other != calls->allocator && other->family == calls->allocator->family)
			return other;
	return NULL;
}

/* Among siblings, malloc and operator new are known to belong only to the one without a prefix. */
static void judge_standard_caller(struct slow_calls *calls, struct hl_found_entry entry)
{
	const struct hl_found_allocator *sibling = next_sibling(calls, NULL);

	if (!sibling || !*calls->allocator->prefix) {
		hl_search_add_entry(calls->allocator, entry);
		return;
	}
	while (sibling && *sibling->prefix)
		sibling = next_sibling(calls, sibling);
	calls->has_foreign |= !sibling;
}

static bool judge_caller(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct slow_calls *calls = context;
	struct hl_code_span code = { symbol->st_value, symbol->st_value + symbol->st_size };

	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !has_call_in(calls, code))
		return true;
	if (hl_search_has_entry_at(calls->allocator, code.start)) {
		calls->is_from_own_entry = true;
		return true;
	}
	for (const struct hl_found_allocator *sibling = NULL; (sibling = next_sibling(calls, sibling));) {
		calls->is_from_sibling |= hl_search_has_entry_at(sibling, code.start);
		if (hl_search_has_entry_at(sibling, code.start) || hl_search_is_own(sibling, name))
			return true;
	}
	if (hl_search_is_own(calls->allocator, name))
		return true;
	size_t length = hl_plain_length(name);
	struct hl_entry_kind kind = hl_standard_kind_of(name, length);
	if (kind.role == HL_NO_ENTRY)
		calls->has_foreign = true;
	else if (name[length] != '.')
		judge_standard_caller(calls, (struct hl_found_entry){ code, kind, false });
	return !calls->has_foreign;
}

bool hl_allocator_is_inlined(const struct hl_object *object, const struct hl_symtab *symtab,
                             const struct hl_found_allocators *search, struct hl_found_allocator *allocator)
{
	if (!allocator->slow_path_count)
		return false;
	struct slow_calls *calls = hl_memory_map(sizeof *calls);
	if (!calls) {
		allocator->is_cut = true;
		return false;
	}
	calls->search = search;
	calls->allocator = allocator;
	for (size_t i = 0; i < object->header_count; i++)
		if (is_code_in_file(symtab, &object->headers[i]))
			find_calls(symtab, &object->headers[i], calls);
	hl_symtab_visit(symtab, judge_caller, calls);
	/* If only a sibling's entries make the calls, these are a program's wrappers with like names. */
	bool is_inlined = calls->has_foreign || (calls->is_from_sibling && !calls->is_from_own_entry);
	hl_memory_unmap(calls, sizeof *calls);
	return is_inlined;
}

static void count_branch(size_t offset, void *context)
{
	(void)offset;
	++*(size_t *)context;
}

bool hl_allocator_forwards(const struct hl_object *object, const struct hl_symtab *symtab,
                           const struct hl_found_allocator *outer, const struct hl_found_allocator *inner)
{
	for (const struct hl_found_entry *entry = outer->entries; entry < outer->entries + outer->entry_count;
	     entry++) {
		size_t size = entry->code.end - entry->code.start, jumps = 0;
		const char *code = hl_code_in_file(object, symtab, entry->code);
		for (size_t i = 0; code && size <= LONGEST_WRAPPER && i < inner->entry_count; i++) {
			jumps += inner->entries[i].code.start == entry->code.start;
			hl_branches_find(code, size, entry->code.start, &inner->entries[i].code.start, 1,
			                 count_branch, &jumps);
		}
		if (!jumps)
			return false;
	}
	return true;
}
