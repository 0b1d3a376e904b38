/* probe.h: asks the kernel whether memory can be read without a fault. That costs a system call for each
 * page. Threads: any. Signals: safe. */
#ifndef HL_BASE_PROBE_H
#define HL_BASE_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No processor has smaller pages. */
enum { HL_PROBE_STEP = 4096 };

bool hl_probe_readable(uintptr_t address, size_t size);

/* False under a seccomp filter that forbids every way to ask. Nothing then counts as readable. */
bool hl_probe_is_possible(void);

#endif
