/* protect.h: the hook of mprotect. */
#ifndef HL_HOOKS_PROTECT_H
#define HL_HOOKS_PROTECT_H

/* As hl_mmap_prepare. */
void hl_protect_prepare(void);

#endif
