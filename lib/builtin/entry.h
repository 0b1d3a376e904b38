/* entry.h: what the hook of a built-in allocator's entry knows.
 *
 * While the real call runs, hl_tls.built_in_call says so. An entry that another one calls then passes the
 * call on, and a mapping counts as the allocator's. Unlike the hook guard, it lets malloc's hooks count what
 * glibc allocates meanwhile, such as the allocator's thread-local variables. */
#ifndef HL_BUILTIN_ENTRY_H
#define HL_BUILTIN_ENTRY_H

#include "builtin/families.h"
#include "hooks/sized.h"

/* An entry may return a size beside the block. */
struct hl_entry_result {
	uintptr_t first, second;
};

/* No entry has more arguments, and all are integers or pointers. A hook gets its entry as a seventh. */
typedef struct hl_entry_result hl_entry_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                                 uintptr_t);
#define HL_ENTRY_PARAMETERS \
	uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, double context
#define HL_ENTRY_ARGUMENTS a, b, c, d, e, f

/* The bits of jemalloc's flags that hold the logarithm of the alignment. */
enum { HL_JEMALLOC_ALIGNMENT = 63 };

struct hl_hooked_allocator {
	struct hl_sized_allocator sized;
	enum hl_family_id family;
	hl_entry_function *visit_blocks; /* may be NULL, as may is_own */
	bool (*is_own)(const void *block);
};

struct hl_hooked_entry {
	hl_entry_function *original;
	const struct hl_hooked_allocator *allocator;
	/* Unless the second argument has one of these bits, the usable size follows from the requested one.
	 */
	uintptr_t aligning_bits;
	struct hl_entry_kind kind;
	uint8_t size_codes[136]; /* for those, by the requested size in steps of 8; 0 until it is known */
};

/* `alignment` is the entry's argument for that, or its flags, or else 0. Call it as the real call is made. */
HL_INLINE size_t hl_builtin_usable_size(const struct hl_hooked_entry *entry, void *block, size_t requested,
                                        uintptr_t alignment)
{
	const struct hl_hooked_allocator *allocator = entry->allocator;
	size_t size = allocator->sized.usable_size ? allocator->sized.usable_size(block) : 0;

	if (HL_LIKELY(size)) /* tcmalloc says 0 until its constructor has run */
		return size;
	if (entry->kind.flags != HL_NO_ARGUMENT)
		alignment = (uintptr_t)1 << (alignment & HL_JEMALLOC_ALIGNMENT);
	else if (entry->kind.alignment == HL_NO_ARGUMENT)
		alignment = 0;
	return hl_family_round(allocator->family, requested, alignment);
}

#endif
