/* masks.h: the hooks that keep a program from blocking SIGBUS. control/masks.h says why. */
#ifndef HL_HOOKS_MASKS_H
#define HL_HOOKS_MASKS_H

/* Finds the real functions, which is not safe while another thread unloads a library. */
void hl_mask_hooks_prepare(void);

#endif
