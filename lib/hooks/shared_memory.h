/* shared_memory.h: what the hooks of mmap.c must find out about a mapping that may be shared memory.
 * Threads: any. Signals: safe. Each function keeps errno. */
#ifndef HL_HOOKS_SHARED_MEMORY_H
#define HL_HOOKS_SHARED_MEMORY_H

#include "track/spaces.h"

/* The kind of a MAP_SHARED mapping of this file. It takes one system call for a file on a disk, and never
 * asks a file server for its statistics. HL_MAPPING_FILE if a seccomp filter leaves no way to tell. */
enum hl_mapping_kind hl_shared_file_kind(int fd);

/* The kind of the System V segment that is attached at this address. */
enum hl_mapping_kind hl_segment_kind(uintptr_t address);

/* The `segment` of the ranges of a System V segment that is attached at this address. Never 0. */
uint32_t hl_segment_mark(uintptr_t address);

/* The size of a System V segment. 0 if it is not known, which is noted as a loss. */
size_t hl_segment_size(int id);

/* From the first to the last page that shmdt of this address would unmap, with the stamp of those pages.
 * Empty if no such segment was recorded. */
struct hl_range hl_segment_at(const void *address);

#endif
