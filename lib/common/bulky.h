/* bulky.h: marks a static buffer of a page or more. The linker puts those behind all other variables, which
 * then share a few pages. Each page that a process touches costs it a fault, and a build has thousands. */
#ifndef HL_COMMON_BULKY_H
#define HL_COMMON_BULKY_H

#define HL_BULKY __attribute__((section(".bss.bulky")))

#endif
