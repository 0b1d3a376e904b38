/* mmap.h: the hooks of mmap, mremap and munmap. */
#ifndef HL_HOOKS_MMAP_H
#define HL_HOOKS_MMAP_H

/* Finds the real functions while no other thread can unload a library. Earlier calls do that by
 * themselves. */
void hl_mmap_prepare(void);

#endif
