/* descriptors.h: the hooks of the calls that close or replace descriptors. A daemon closes all that it does
 * not know, and these hooks skip the ones that heapline holds. */
#ifndef HL_HOOKS_DESCRIPTORS_H
#define HL_HOOKS_DESCRIPTORS_H

/* close_range, as calls of `real` for the ranges between heapline's descriptors. Sets errno. */
typedef int hl_range_closer(unsigned first, unsigned last, int flags);
int hl_close_range(hl_range_closer *real, unsigned first, unsigned last, int flags);

#endif
