/* depths.h: takes each thread's deepest stack use from its tables, by the rules in common/depth.h. */
#ifndef HL_READ_DEPTHS_H
#define HL_READ_DEPTHS_H

#include "report/model/depths.h"
#include "report/model/threading.h"
#include "report/read/chunks.h"

/* `frame_count` is that of the profile. What cannot be used was being written, and is no fault. */
void hl_depths_take(const struct hl_table *entries, const struct hl_table *frames, size_t frame_count,
                    const struct hl_threading *threading, struct hl_depths *depths);

#endif
