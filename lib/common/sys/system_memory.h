/* system_memory.h: the memory of the machine, or of the cgroup (v1 or v2) where that has a lower limit. Of
 * nested cgroups, the lowest limit counts. Each call reads a few small files with raw system calls, in under
 * 2 KiB of stack. Threads: any. Signals: safe. */
#ifndef HL_COMMON_SYS_SYSTEM_MEMORY_H
#define HL_COMMON_SYS_SYSTEM_MEMORY_H

#include <stdint.h>

/* /proc and /sys are looked for in the folder `root`, which is "" except in tests. */
uint64_t hl_system_memory_limit(const char *root);

/* How much of the limit is used, without the cache that the kernel can drop. -1 if unknown. */
int64_t hl_system_memory_in_use(const char *root);

#endif
