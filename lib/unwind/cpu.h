/* cpu.h: what the unwinder knows about the processor. Without an unwinder of its own, it uses backtrace(). */
#ifndef HL_UNWIND_CPU_H
#define HL_UNWIND_CPU_H

#if defined(__x86_64__) && !defined(HL_USE_BACKTRACE)
#define HL_CPU_UNWINDS 1
#else
#define HL_CPU_UNWINDS 0
#endif

/* DWARF's numbers for the registers of x86-64. */
enum { HL_DWARF_FP = 6, HL_DWARF_SP = 7, HL_DWARF_PC = 16 };

#endif
