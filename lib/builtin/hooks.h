/* hooks.h: what runs in place of a built-in allocator's entries. Each hook makes the real call, and records
 * the block through hooks/sized.h. An entry that another one calls passes the call on. Threads: any. */
#ifndef HL_BUILTIN_HOOKS_H
#define HL_BUILTIN_HOOKS_H

#include "builtin/families.h"
#include "hooks/sized.h"

/* No entry has more arguments, and all are integers or pointers. */
typedef uintptr_t hl_entry_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct hl_hooked_allocator {
	struct hl_sized_allocator sized;
	enum hl_family_id family;
	hl_entry_function *visit_blocks; /* may be NULL */
};

/* A hook's context. */
struct hl_hooked_entry {
	hl_entry_function *original;
	const struct hl_hooked_allocator *allocator;
	struct hl_entry_kind kind;
	uint8_t size_codes[136]; /* by the requested size in steps of 8, as far as they are known */
};

void (*hl_builtin_hook_for(const struct hl_hooked_entry *entry))(void);

#endif
