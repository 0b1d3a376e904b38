/* machine.h: the part of a detour that depends on the processor. x86_64.c and aarch64.c each implement it,
 * and hl_branches_find. Threads: any. */
#ifndef HL_BIND_CODE_MACHINE_H
#define HL_BIND_CODE_MACHINE_H

#include "bind/detour.h"

#if defined __x86_64__ || defined __aarch64__
#define HL_HAS_DETOURS
#endif

#ifdef __aarch64__
enum { HL_JUMP_SIZE = 4, HL_JUMP_REACH = (1 << 27) - 64 };
#else
enum { HL_JUMP_SIZE = 5, HL_JUMP_REACH = INT32_MAX - 64 };
#endif

/* A stub is one function's thunk, and then its trampoline. */
enum { HL_THUNK_SIZE = 32, HL_STUB_SIZE = 96 };

/* An instruction that marks where an indirect call may land. If a function starts with one, it stays. */
enum { HL_LANDING_PAD_SIZE = 4 };

/* Addresses from `low` up to `high`. */
struct hl_span {
	uintptr_t low, high;
};

static inline void hl_span_include(struct hl_span *span, uintptr_t address)
{
	span->low = HL_MIN(span->low, address);
	span->high = HL_MAX(span->high, address + 1);
}

struct hl_instruction {
	size_t size;      /* 0 if it is unknown */
	uintptr_t target; /* of a direct branch, or 0 */
	bool is_call;
};
struct hl_instruction hl_machine_decode(const char *code, size_t size);

/* Where the jump to the thunk goes. */
char *hl_machine_patch_site(const struct hl_detour *detour);

/* Whether the instructions at the patch site can be moved. `readable` bytes from the function's start are in
 * its segment. Adds the addresses that the stub must reach to `reached`. */
bool hl_machine_can_move(const struct hl_detour *detour, size_t readable, struct hl_span *reached);

/* For a function that has passed hl_machine_can_move. Returns what `original` is to be set to. */
void *hl_machine_write_stub(const struct hl_detour *detour, char *stub);

/* Makes the bytes of a jump that is to stand at `from`. */
void hl_machine_encode_jump(char jump[HL_JUMP_SIZE], uintptr_t from, uintptr_t to);

/* What mprotect needs besides read and execute, to leave the binary's code as well protected as it was. */
int hl_machine_code_protection(struct hl_loaded_binary binary);

#endif
