#include "bind/code/near.h"

#include "base/proc/maps.h"
#include "base/program.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

/* The room that the brk heap is left, and a stack without a limit. */
static const uintptr_t room_to_grow = (uintptr_t)1 << 40;
/* The kernel keeps a stack 256 pages away from other mappings. */
enum { STACK_GAP_PAGES = 256, LOWEST_ADDRESS = 64 << 10 };

struct gap_search {
	size_t size;
	struct hl_span allowed;
	struct hl_span for_heap, for_stack;
	uintptr_t previous_end; /* of the mappings that were visited */
	char *found;
};

static bool overlaps(struct hl_span span, uintptr_t start, size_t size)
{
	return start < span.high && start + size > span.low;
}

static bool is_suitable(const struct gap_search *search, uintptr_t start)
{
	return start >= search->allowed.low && start < search->allowed.high &&
	       search->size <= search->allowed.high - start &&
	       !overlaps(search->for_stack, start, search->size);
}

/* The address is only a hint. If it is taken, or 0, the kernel picks the one that any mapping of the
 * program's would get, which is no worse for the heap than those. */
static void try_address(struct gap_search *search, uintptr_t hint)
{
	if (search->found ||
	    (hint && (!is_suitable(search, hint) || overlaps(search->for_heap, hint, search->size))))
		return;
	long start = HL_SYS(SYS_mmap, hint, search->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
	                    -1, 0);
	if (start < 0)
		return;
	if (is_suitable(search, (uintptr_t)start))
		search->found = (char *)start;
	else
		HL_SYS(SYS_munmap, start, search->size);
}

/* Moves `text` past the number and the character after it. */
static uintptr_t read_hex(const char **text)
{
	uintptr_t value = 0;

	for (char digit; (digit = *(*text)++) >= '0';)
		value = value * 16 + (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
	return value;
}

/* Tries both ends of the gap before a mapping, so as not to cut the gap in two. */
static void try_gap(const char *line, void *context)
{
	struct gap_search *search = context;
	uintptr_t low = search->previous_end, high = read_hex(&line);

	search->previous_end = read_hex(&line);
	if (low && high > low && high - low >= search->size) {
		try_address(search, high - search->size);
		try_address(search, low);
	}
}

static struct hl_span extent_of(struct hl_loaded_binary binary)
{
	struct hl_span extent = { UINTPTR_MAX, 0 };

	for (const ElfW(Phdr) *segment = binary.headers; segment < binary.headers + binary.header_count;
	     segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		hl_span_include(&extent, (binary.map->l_addr + segment->p_vaddr) & -hl_program.page_size);
		hl_span_include(&extent, binary.map->l_addr + segment->p_vaddr + segment->p_memsz - 1);
	}
	return extent;
}

/* Neither the heap nor the stack can grow past the binary. */
static void leave_room_to_grow(struct gap_search *search, struct hl_span binary)
{
	uintptr_t heap = (uintptr_t)HL_SYS(SYS_brk, 0), top = hl_program.stack_top;
	uintptr_t depth = HL_MIN(hl_sys_limit(RLIMIT_STACK, hl_program.stack_size_limit), room_to_grow) +
	                  STACK_GAP_PAGES * hl_program.page_size;

	search->for_heap = (struct hl_span){ heap, heap + room_to_grow };
	if (binary.low >= heap)
		search->for_heap.high = HL_MIN(search->for_heap.high, binary.low);
	search->for_stack = (struct hl_span){ top - HL_MIN(top, depth), top };
	if (binary.high <= top)
		search->for_stack.low = HL_MAX(search->for_stack.low, binary.high);
}

char *hl_near_map(struct hl_loaded_binary binary, struct hl_span reached, size_t size)
{
	static HL_LARGE_BSS struct hl_maps_reader reader;
	struct hl_span extent = extent_of(binary);
	struct gap_search search = {
		.size = size,
		.allowed = { HL_MAX(reached.high, (uintptr_t)HL_JUMP_REACH + LOWEST_ADDRESS) - HL_JUMP_REACH,
		             reached.low + HL_JUMP_REACH },
	};

	leave_room_to_grow(&search, extent);
	try_address(&search, extent.low - size);
	try_address(&search, 0);
	if (!search.found)
		hl_maps_visit(&reader, try_gap, &search);
	return search.found;
}
