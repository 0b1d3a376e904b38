/* detour.h: sends the calls of a function to a hook, however they reach it, by patching its first
 * instructions. x86-64 and AArch64.
 *
 * The *patch* is one direct jump to the function's *thunk*, which loads the context and jumps to the hook.
 * The *trampoline* has the instructions that the patch replaced, and jumps back behind it. Threads: no other
 * may be running the functions, be in hl_detours_install, or be unloading a library. */
#ifndef HL_BIND_DETOUR_H
#define HL_BIND_DETOUR_H

#include "bind/slots.h"

struct hl_detour {
	/* The function. It must take no floating-point argument. Nor may it be a leaf that is called from its
	 * own source file, where the compiler can rely on the registers that it leaves alone. */
	char *code;
	size_t size;
	/* It gets the function's six integer arguments and return address, as if it had been called directly.
	 * The bits of `context` are in its first floating-point argument: see hl_detour_context. */
	void (*hook)(void);
	const void *context;
	void **original; /* is set, before any patch, to code that does what the function did */
};

enum hl_detour_result {
	HL_DETOUR_DONE,
	HL_DETOUR_UNKNOWN_CODE, /* a function's start cannot be moved, or its own code jumps into that start
	                         */
	HL_DETOUR_FORBIDDEN,    /* the system does not allow changing or making code */
	HL_DETOUR_NO_ROOM,      /* there is no memory, or none near enough to the code */
};

/* Patches all of these functions of one binary, or none. No two may be at one address. A function that only
 * jumps to another of them passes through both hooks. The thunks and trampolines of an unloaded binary are
 * unmapped by a later call. */
enum hl_detour_result hl_detours_install(struct hl_loaded_binary binary, const struct hl_detour *detours,
                                         size_t count);

/* Calls `visit` for each direct call or long jump in `size` bytes of code whose target is one of `targets`.
 * `address` is that of the code's first byte, in the same terms as the targets. `offset` is the branch's.
 * It does not know where instructions start, so on x86-64 other bytes can pass for one, about once in 2^39
 * for each byte and target. */
typedef void hl_branch_visitor(size_t offset, void *context);
void hl_branches_find(const char *code, size_t size, uintptr_t address, const uintptr_t *targets,
                      size_t target_count, hl_branch_visitor *visit, void *context);

HL_INLINE const void *hl_detour_context(double argument)
{
	union {
		double argument;
		const void *context;
	} bits = { argument };

	return bits.context;
}

#endif
