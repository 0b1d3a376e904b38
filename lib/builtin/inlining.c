#include "builtin/inlining.h"

#include "base/memory.h"
#include "bind/detour.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

/* An allocator calls its own slow paths a few hundred times at most. */
enum { MOST_CALLS = 4096, CODE_AT_A_TIME = 512 << 10, LONGEST_BRANCH = 8, LONGEST_WRAPPER = 16 };

struct slow_calls {
	struct hl_found_allocator *allocator;
	uintptr_t base; /* of the code that is being searched */
	size_t count;
	bool has_foreign;
	uintptr_t addresses[MOST_CALLS]; /* rising */
};

static void add_call(size_t offset, void *context)
{
	struct slow_calls *calls = context;

	if (calls->count < MOST_CALLS)
		calls->addresses[calls->count++] = calls->base + offset;
	else
		calls->has_foreign = true;
}

/* Reads the file a part at a time, and not the loaded code, which would stay in the program's RSS. */
static void find_calls(const struct hl_symtab *symtab, const ElfW(Phdr) * segment, struct slow_calls *calls)
{
	if (segment->p_offset > symtab->size || segment->p_filesz > symtab->size - segment->p_offset)
		return;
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

static bool is_entry(const struct hl_found_allocator *allocator, uintptr_t address)
{
	for (size_t i = 0; i < allocator->entry_count; i++)
		if (allocator->entries[i].code.start == address)
			return true;
	return false;
}

static bool judge_caller(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct slow_calls *calls = context;
	struct hl_code_span code = { symbol->st_value, symbol->st_value + symbol->st_size };

	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !has_call_in(calls, code) ||
	    is_entry(calls->allocator, code.start) || hl_search_is_own(calls->allocator, name))
		return true;
	size_t length = hl_plain_length(name);
	struct hl_entry_kind kind = hl_standard_kind_of(name, length);
	if (kind.role == HL_NO_ENTRY)
		calls->has_foreign = true;
	else if (name[length] != '.')
		hl_search_add_entry(calls->allocator, (struct hl_found_entry){ code, kind });
	return !calls->has_foreign;
}

bool hl_allocator_is_inlined(const struct hl_object *object, const struct hl_symtab *symtab,
                             struct hl_found_allocator *allocator)
{
	if (!allocator->slow_path_count)
		return false;
	struct slow_calls *calls = hl_memory_map(sizeof *calls);
	if (!calls) {
		allocator->is_cut = true;
		return false;
	}
	calls->allocator = allocator;
	for (size_t i = 0; i < object->header_count; i++)
		if (object->headers[i].p_type == PT_LOAD && object->headers[i].p_flags & PF_X)
			find_calls(symtab, &object->headers[i], calls);
	hl_symtab_visit(symtab, judge_caller, calls);
	bool is_inlined = calls->has_foreign;
	hl_memory_unmap(calls, sizeof *calls);
	return is_inlined;
}

static void count_branch(size_t offset, void *context)
{
	(void)offset;
	++*(size_t *)context;
}

bool hl_allocator_forwards(const struct hl_object *object, const struct hl_found_allocator *outer,
                           const struct hl_found_allocator *inner)
{
	for (const struct hl_found_entry *entry = outer->entries; entry < outer->entries + outer->entry_count;
	     entry++) {
		size_t size = entry->code.end - entry->code.start, jumps = 0;
		for (size_t i = 0; size <= LONGEST_WRAPPER && i < inner->entry_count; i++) {
			jumps += inner->entries[i].code.start == entry->code.start;
			hl_branches_find((const char *)(object->map->l_addr + entry->code.start), size,
			                 entry->code.start, &inner->entries[i].code.start, 1, count_branch,
			                 &jumps);
		}
		if (!jumps)
			return false;
	}
	return true;
}
