#include "base/allocator.h"

#include "base/symbols.h"
#include "base/tls.h"
#include "common/options/options.h"
#include "common/sys/sys.h"

#include <string.h>

/* X(result, name, parameters, arguments), for each call but free, which has no result. */
#define CALLS(X) \
	X(void *, malloc, (size_t a), (a)) \
	X(void *, calloc, (size_t a, size_t b), (a, b)) \
	X(void *, realloc, (void *a, size_t b), (a, b)) \
	X(int, posix_memalign, (void **a, size_t b, size_t c), (a, b, c)) \
	X(void *, aligned_alloc, (size_t a, size_t b), (a, b)) \
	X(void *, memalign, (size_t a, size_t b), (a, b)) \
	X(void *, valloc, (size_t a), (a)) \
	X(void *, pvalloc, (size_t a), (a))

struct hl_allocator hl_allocator;
static struct hl_allocator_calls next;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
/* hl_real starts out with these stubs, which look the allocator up at the first call. */
#define DEFINE_FIRST(result, name, parameters, arguments) \
	static result first_##name parameters \
	{ \
		hl_allocator_find(); \
		return hl_real.name arguments; \
	}

/* Another allocator may build calloc or realloc on malloc. Those inner calls come back through the hooks,
 * and must not count a second time. */
#define DEFINE_UNCOUNTED(result, name, parameters, arguments) \
	static result uncounted_##name parameters \
	{ \
		uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED); \
		result value = next.name arguments; \
		hl_guard_restore(guard); \
		return value; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

CALLS(DEFINE_FIRST)
DEFINE_FIRST(void, free, (void *a), (a))
CALLS(DEFINE_UNCOUNTED)

static void uncounted_free(void *block)
{
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);

	next.free(block);
	hl_guard_restore(guard);
}

static size_t (*next_usable_size)(void *block);

/* tcmalloc allocates in its first malloc_usable_size. */
static size_t uncounted_usable_size(void *block)
{
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);
	size_t size = next_usable_size(block);

	hl_guard_restore(guard);
	return size;
}

#define AS_FIRST(result, name, ...) .name = first_##name,
#define AS_UNCOUNTED(result, name, ...) .name = uncounted_##name,
#define AS_NEXT(result, name, ...) .name = hl_symbol_next(#name).address,

struct hl_allocator_calls hl_real = { .free = first_free, CALLS(AS_FIRST) };

void hl_allocator_find(void)
{
	if (hl_allocator.object)
		return;
	const struct link_map *object = hl_symbol_next("malloc").object;
	struct hl_symbol usable_size = hl_symbol_next("malloc_usable_size"),
			 size_for = hl_symbol_next("nallocx");

	next = (struct hl_allocator_calls){ .free = hl_symbol_next("free").address, CALLS(AS_NEXT) };
	hl_allocator.first_break = (uintptr_t)HL_SYS(SYS_brk, 0);
	hl_allocator.is_glibc = object == hl_symbol_glibc();
	hl_allocator.is_bypassed = hl_symbol_first("malloc").object != hl_symbol_own_object();
	hl_allocator.is_sanitizer = hl_symbol_next("__sanitizer_print_stack_trace").object == object;
	next_usable_size = usable_size.address;
	/* A sanitizer aborts if malloc_usable_size is called on a block from its own start-up. */
	if (usable_size.object == object && !hl_allocator.is_sanitizer)
		hl_allocator.usable_size = uncounted_usable_size;
	hl_allocator.size_for = size_for.object == object ? size_for.address : NULL;
	hl_allocator.has_posix_memalign = hl_symbol_next("posix_memalign").object == object;
	hl_allocator.has_aligned_alloc = hl_symbol_next("aligned_alloc").object == object;
	hl_allocator.has_memalign = hl_symbol_next("memalign").object == object;
	hl_allocator.has_valloc = hl_symbol_next("valloc").object == object;
	hl_allocator.has_pvalloc = hl_symbol_next("pvalloc").object == object;
	hl_real = hl_allocator.is_glibc
	                  ? next
	                  : (struct hl_allocator_calls){ .free = uncounted_free, CALLS(AS_UNCOUNTED) };
	hl_allocator.object = object;
}

void hl_allocator_bypass_patch(const void *function, void *original)
{
#define BYPASS(result, name, ...) \
	if ((const void *)next.name == function) \
		next.name = original;
	CALLS(BYPASS)
	BYPASS(void, free, (a))
}

void hl_allocator_read_tunables(char *const *environment)
{
	const char *tunables = hl_environment_get(environment, "GLIBC_TUNABLES");

	hl_allocator.has_odd_heaps = tunables && strstr(tunables, "hugetlb=");
}

/* A slot that is not in use has an end of 0. */
enum { CODE_SLOTS = 64 };
static struct {
	uintptr_t start, end;
} code[CODE_SLOTS] HL_LARGE_BSS;
static unsigned code_count;

void hl_allocator_add_code(uintptr_t start, uintptr_t end)
{
	unsigned slot = 0;

	while (slot < code_count && code[slot].end)
		slot++;
	if (slot == CODE_SLOTS)
		return;
	HL_STORE(code[slot].start, start);
	HL_PUBLISH(code[slot].end, end);
	HL_PUBLISH(code_count, HL_MAX(code_count, slot + 1));
}

void hl_allocator_drop_code(uintptr_t start, uintptr_t end)
{
	for (unsigned slot = 0; slot < code_count; slot++)
		if (code[slot].start < end && code[slot].end > start)
			HL_STORE(code[slot].end, 0);
}

bool hl_allocator_has_code(uintptr_t address)
{
	for (unsigned slot = 0; slot < HL_ACQUIRE(code_count); slot++)
		if (address < HL_ACQUIRE(code[slot].end) && address >= HL_LOAD(code[slot].start))
			return true;
	return false;
}
