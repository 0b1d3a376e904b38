/* names.h: the hooks of the calls that name a thread. */
#ifndef HL_HOOKS_NAMES_H
#define HL_HOOKS_NAMES_H

/* As hl_mmap_prepare. */
void hl_names_prepare(void);

#endif
