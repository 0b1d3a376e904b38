/* stack_usage.h: takes each thread's deepest stack use from its tables, by the rules in
 * common/format/stack_usage.h. */
#ifndef HL_FORMATS_HLPROF_STACK_USAGE_H
#define HL_FORMATS_HLPROF_STACK_USAGE_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/profile/data.h"
#include "report/model/profile/threading.h"

/* `frame_count` is that of the profile. What cannot be used was being written, and is no fault. */
void hl_stack_usage_take(const struct hl_table *entries, const struct hl_table *frames, size_t frame_count,
                         const struct hl_threading *threading, struct hl_stack_usage_list *stack_usage);

#endif
