/* cpu.h: what the unwinder knows about the processor. On one other than x86-64 and AArch64, heapline uses
 * backtrace(). */
#ifndef HL_UNWIND_CPU_H
#define HL_UNWIND_CPU_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(HL_USE_BACKTRACE)
#define HL_CPU_UNWINDS 1
#else
#define HL_CPU_UNWINDS 0
#endif

enum { HL_WORD = sizeof(uintptr_t) };

#ifdef __x86_64__
#define HL_CPU_IS_X86 1
#else
#define HL_CPU_IS_X86 0
#endif

#ifdef __aarch64__

/* A call leaves its return address in a register, and the callee saves that wherever it likes. */
#define HL_CPU_LINKS 1

/* DWARF's numbers for the registers. */
enum { HL_DWARF_FP = 29, HL_DWARF_RETURN = 30, HL_DWARF_SP = 31 };

struct hl_registers {
	uintptr_t pc, sp, fp;
	uintptr_t link; /* 0 unless the frame was interrupted */
};

/* Where a hook was called from. It lies in the hook's frame. */
struct hl_hook_frame {
	uintptr_t caller_fp, return_address, caller_sp;
};

/* Clang's __builtin_dwarf_cfa is only the frame's address here. */
#ifdef __clang__
#define HL_SP_ON_ENTRY __builtin_sponentry()
#else
#define HL_SP_ON_ENTRY __builtin_dwarf_cfa()
#endif

#define HL_HOOK_FRAME \
	(&(const struct hl_hook_frame){ *(const uintptr_t *)__builtin_frame_address(0), \
	                                hl_cpu_unsigned((uintptr_t)__builtin_return_address(0)), \
	                                (uintptr_t)HL_SP_ON_ENTRY })

HL_INLINE uintptr_t hl_hook_sp(const struct hl_hook_frame *hook)
{
	return hook->caller_sp;
}

/* A return address without its pointer authentication code. Older processors take xpaclri for a no-op. */
HL_INLINE uintptr_t hl_cpu_unsigned(uintptr_t address)
{
	register uintptr_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

/* Makes a hash key of an instruction's address, whose two low bits are always 0. A second call undoes it. */
HL_INLINE uintptr_t hl_cpu_spread(uintptr_t address)
{
	return address ^ (address >> 16 & 3);
}

#else

/* A call pushes its return address, which so lies just below the caller's stack pointer. */
#define HL_CPU_LINKS 0

enum { HL_DWARF_FP = 6, HL_DWARF_SP = 7, HL_DWARF_RETURN = 16 };

struct hl_registers {
	uintptr_t pc, sp, fp;
};

struct hl_hook_frame {
	uintptr_t caller_fp, return_address;
};

#define HL_HOOK_FRAME ((const struct hl_hook_frame *)__builtin_frame_address(0))

HL_INLINE uintptr_t hl_hook_sp(const struct hl_hook_frame *hook)
{
	return (uintptr_t)(hook + 1);
}

HL_INLINE uintptr_t hl_cpu_unsigned(uintptr_t address)
{
	return address;
}

HL_INLINE uintptr_t hl_cpu_spread(uintptr_t address)
{
	return address;
}

#endif

HL_INLINE uintptr_t hl_word_at(uintptr_t address)
{
	return *(const uintptr_t *)address;
}

HL_INLINE struct hl_registers hl_hook_registers(const struct hl_hook_frame *hook)
{
	return (struct hl_registers){ .pc = hook->return_address,
		                      .sp = hl_hook_sp(hook),
		                      .fp = hook->caller_fp };
}

#endif
