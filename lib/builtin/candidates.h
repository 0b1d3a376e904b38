/* candidates.h: rules out, from what is in memory, that a binary has an allocator built in. So the file of an
 * ordinary binary is never opened. Threads: any. */
#ifndef HL_BUILTIN_CANDIDATES_H
#define HL_BUILTIN_CANDIDATES_H

#include "unwind/object.h"

/* A bit for each enum hl_family_id that the binary may have. */
unsigned hl_candidates_in(const struct hl_object *object);

#endif
