/* mimalloc.h: records the blocks of the mimalloc inside CPython, which free-threaded builds always use.
 *
 * Python's garbage collector walks that allocator's heaps, so each call is passed on as it is, and sizes are
 * kept in the shadow table (hooks/sized.h). Threads: any, with or without a GIL. Another thread may get an
 * address as soon as it is freed, so a block leaves the table before the real call. */
#ifndef HL_PYTHON_HOOKS_MIMALLOC_H
#define HL_PYTHON_HOOKS_MIMALLOC_H

#include <stdbool.h>

/* Wraps each domain that uses mimalloc. `has_guards` says that Python's debug hooks are in between. */
void hl_mimalloc_wrap(bool has_guards);

#endif
