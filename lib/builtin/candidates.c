#include "builtin/candidates.h"

#include "bind/imports.h"
#include "builtin/families.h"

#include <string.h>

/* jemalloc's thread-local variables have at least so many bytes of initial values. */
enum { JEMALLOC_THREAD_STATE = 256 };

static const ElfW(Phdr) * thread_segment_of(const struct hl_object *object)
{
	for (size_t i = 0; i < object->header_count; i++)
		if (object->headers[i].p_type == PT_TLS)
			return &object->headers[i];
	return NULL;
}

/* mimalloc's empty heap has a table of some 130 pointers, which all lead to its empty page. */
static bool is_empty_heap(const struct hl_object *object, uintptr_t address)
{
	enum { MOST_WORDS = 512, LEAST_RUN = 64 };
	const uintptr_t *words = (const uintptr_t *)address;
	size_t count = 0, run = 0;

	for (size_t i = 0; i < object->header_count && address % sizeof *words == 0; i++) {
		const ElfW(Phdr) *segment = &object->headers[i];
		uintptr_t offset = address - object->map->l_addr - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_filesz)
			count = HL_MIN((segment->p_filesz - offset) / sizeof *words, (size_t)MOST_WORDS);
	}
	for (size_t i = 1; i < count && run < LEAST_RUN; i++)
		run = words[i] == words[i - 1] && hl_object_holds(object, words[i]) ? run + 1 : 0;
	return run == LEAST_RUN;
}

/* In each new thread, a variable of mimalloc's starts out pointing to that heap. */
static bool has_empty_heap(const struct hl_object *object, const ElfW(Phdr) * segment)
{
	uintptr_t start = object->map->l_addr + segment->p_vaddr, word;

	for (uintptr_t at = HL_ROUND_UP(start, sizeof word); at + sizeof word <= start + segment->p_filesz;
	     at += sizeof word) {
		memcpy(&word, (const void *)at, sizeof word);
		if (hl_object_holds(object, word) && is_empty_heap(object, word))
			return true;
	}
	return false;
}

/* A family is told by the functions of glibc's that it calls. The rarest come first. */
#define IMPORTS(name) hl_is_imported(object->map, name)
#define IMPORTS_MMAP (IMPORTS("mmap") || IMPORTS("mmap64"))
#define IMPORTS_SBRK (IMPORTS("sbrk") || IMPORTS("__sbrk"))

static unsigned families_with_variables(const struct hl_object *object, const ElfW(Phdr) * variables)
{
	unsigned families = 0;

	if (!IMPORTS("madvise") || !IMPORTS("pthread_setspecific"))
		return 0;
	if (variables->p_filesz >= JEMALLOC_THREAD_STATE && IMPORTS("pthread_mutex_trylock") &&
	    IMPORTS_MMAP && IMPORTS_SBRK + IMPORTS("sched_getcpu") + IMPORTS("secure_getenv") >= 2)
		families |= 1U << HL_JEMALLOC;
	/* CPython's own mimalloc is reached through its allocators, which lib/python wraps. */
	if (has_empty_heap(object, variables) && !hl_symbol_in(object->map, "PyMem_SetAllocator").address)
		families |= 1U << HL_MIMALLOC;
	if (IMPORTS_SBRK && IMPORTS("pthread_getspecific"))
		families |= 1U << HL_TCMALLOC;
	return families;
}

unsigned hl_candidates_in(const struct hl_object *object)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object->map);
	const ElfW(Phdr) *variables = thread_segment_of(object);

	if (hl_symbol_index(&tables, "malloc") || hl_symbol_index(&tables, "scalable_malloc"))
		return (1U << HL_FAMILY_COUNT) - 1;
	unsigned families = variables ? families_with_variables(object, variables) : 0;
	if (IMPORTS("mremap") && IMPORTS("sched_yield") && IMPORTS("pthread_setspecific") &&
	    IMPORTS("pthread_getspecific") && IMPORTS_MMAP && !IMPORTS("mprotect"))
		families |= 1U << HL_TBB;
	return families;
}
