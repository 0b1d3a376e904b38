#include "builtin/candidates.h"

#include "base/symbols.h"
#include "builtin/families.h"

#include <string.h>

/* The functions of glibc's that the families call. */
enum {
	MMAP = 1 << 0,
	MADVISE = 1 << 1,
	MPROTECT = 1 << 2,
	MREMAP = 1 << 3,
	TRYLOCK = 1 << 4,
	SET_KEY = 1 << 5,
	GET_KEY = 1 << 6,
	YIELD = 1 << 7,
	SBRK = 1 << 8,
	GETCPU = 1 << 9,
	SECURE_GETENV = 1 << 10,
};

/* jemalloc's thread-local variables have at least so many bytes of initial values. */
enum { JEMALLOC_THREAD_STATE = 256 };

static unsigned bit_of(const char *name)
{
	static const struct {
		char name[22];
		uint16_t bit;
	} known[] = {
		{ "mmap", MMAP },
		{ "mmap64", MMAP },
		{ "madvise", MADVISE },
		{ "mprotect", MPROTECT },
		{ "mremap", MREMAP },
		{ "pthread_mutex_trylock", TRYLOCK },
		{ "pthread_setspecific", SET_KEY },
		{ "pthread_getspecific", GET_KEY },
		{ "sched_yield", YIELD },
		{ "sbrk", SBRK },
		{ "__sbrk", SBRK },
		{ "sched_getcpu", GETCPU },
		{ "secure_getenv", SECURE_GETENV },
	};

	for (size_t i = 0; i < sizeof known / sizeof *known; i++)
		if (name[0] == known[i].name[0] && name[1] == known[i].name[1] &&
		    strcmp(name, known[i].name) == 0)
			return known[i].bit;
	return 0;
}

/* Under a GNU hash table, the imports come before the first hashed symbol. */
static unsigned imports_of(const struct hl_dynamic_tables *tables)
{
	const uint32_t *hash = tables->gnu_hash ? tables->gnu_hash : tables->sysv_hash;
	unsigned bits = 0;

	for (uint32_t index = 1; tables->symbols && tables->strings && hash && index < hash[1]; index++)
		if (tables->symbols[index].st_shndx == SHN_UNDEF)
			bits |= bit_of(tables->strings + tables->symbols[index].st_name);
	return bits;
}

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

static bool has_all(unsigned bits, unsigned wanted)
{
	return (bits & wanted) == wanted;
}

unsigned hl_candidates_in(const struct hl_object *object)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(object->map);
	const ElfW(Phdr) *variables = thread_segment_of(object);
	unsigned families = 0;

	if (hl_symbol_index(&tables, "malloc") || hl_symbol_index(&tables, "scalable_malloc"))
		return (1U << HL_FAMILY_COUNT) - 1;
	unsigned imports = imports_of(&tables);
	if (variables && variables->p_filesz >= JEMALLOC_THREAD_STATE &&
	    has_all(imports, MMAP | MADVISE | TRYLOCK | SET_KEY) &&
	    __builtin_popcount(imports & (SBRK | GETCPU | SECURE_GETENV)) >= 2)
		families |= 1U << HL_JEMALLOC;
	/* CPython's own mimalloc is reached through its allocators, which lib/python wraps. */
	if (variables && has_all(imports, MMAP | MADVISE | MPROTECT | SET_KEY) &&
	    has_empty_heap(object, variables) && !hl_symbol_index(&tables, "PyMem_SetAllocator"))
		families |= 1U << HL_MIMALLOC;
	if (variables && has_all(imports, MADVISE | SBRK | SET_KEY | GET_KEY))
		families |= 1U << HL_TCMALLOC;
	if (has_all(imports, MMAP | MREMAP | SET_KEY | GET_KEY | YIELD) && !(imports & MPROTECT))
		families |= 1U << HL_TBB;
	return families;
}
