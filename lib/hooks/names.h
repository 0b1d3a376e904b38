/* names.h: the hooks of the calls that name a thread. */
#ifndef HL_HOOKS_NAMES_H
#define HL_HOOKS_NAMES_H

/* Finds the real function while no other thread can unload a library. */
void hl_names_prepare(void);

#endif
