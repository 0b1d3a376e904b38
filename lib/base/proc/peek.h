/* peek.h: reads memory that another thread may unmap at any time, by having the kernel copy it. Threads: one
 * for each struct. Signals: safe. */
#ifndef HL_BASE_PROC_PEEK_H
#define HL_BASE_PROC_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with all zero but `is_sandboxed`. Seccomp filters may kill for process_vm_readv, so under one the
 * first read opens /proc/self/mem. */
struct hl_peek {
	bool is_sandboxed, has_begun;
	int source; /* the descriptor, or the thread's id; negative if there is none */
};

/* False if not all of it could be read. Costs about a microsecond. */
bool hl_peek_read(struct hl_peek *peek, uintptr_t address, void *into, size_t size);
void hl_peek_close(struct hl_peek *peek);

#endif
