/* sparse.h: mappings of heapline's own, of which only some parts are in use at a time. Threads: any. Signals:
 * safe. */
#ifndef HL_BASE_SPARSE_H
#define HL_BASE_SPARSE_H

#include <stddef.h>
#include <stdint.h>

/* As hl_memory_map, but without huge pages, which would fill in the unused parts. */
void *hl_sparse_map(size_t size);

/* `used` has a bit for each of `count` parts, a multiple of 64. The pages that hold no used part go back to
 * the kernel. Unused parts must be all zero, and stay unused meanwhile. */
void hl_sparse_release(void *parts, size_t part_size, const uint64_t *used, size_t count);

#endif
