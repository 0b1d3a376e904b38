/* large_bss.h: marks a static buffer of a page or more. The linker puts those behind all other variables,
 * which then share a few pages. Each page that a process touches costs it a fault, and a build starts
 * thousands of processes. */
#ifndef HL_COMMON_SYS_LARGE_BSS_H
#define HL_COMMON_SYS_LARGE_BSS_H

#define HL_LARGE_BSS __attribute__((section(".bss.large")))

#endif
