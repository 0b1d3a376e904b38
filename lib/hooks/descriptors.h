/* descriptors.h: the hooks of the calls that close or replace descriptors. A daemon closes all that it does
 * not know, and these calls pass over the ones that heapline holds. */
#ifndef HL_HOOKS_DESCRIPTORS_H
#define HL_HOOKS_DESCRIPTORS_H

/* The system call close_range. Sets errno. */
int hl_close_range(unsigned first, unsigned last, int flags);

#endif
