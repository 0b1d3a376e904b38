/* paths.h: decides which fast paths may run.
 *
 * The general path (hooks/events.h) can record any call. A fast path leaves out the tests for most features,
 * so it may run only while the process has none but those that it is declared to handle. Each fast path tests
 * its own bit in hl_current.paths, and passes whatever else is unusual on to the general path.
 * Threads: any. Signals: safe. */
#ifndef HL_CONTROL_PATHS_H
#define HL_CONTROL_PATHS_H

#include "base/mode.h"

enum hl_feature {
	HL_FEATURE_PROFILE = 1 << 0, /* stacks are recorded, and not only totals */
	HL_FEATURE_SAMPLING = 1 << 1,
	HL_FEATURE_TRACE = 1 << 2,
	HL_FEATURE_OTHER_UNWINDER = 1 << 3,      /* a native stack is not simply hl_stack_capture's */
	HL_FEATURE_OTHER_PYTHON_STACKS = 1 << 4, /* a Python stack cannot come from the cell cache */
	HL_FEATURE_OTHER_ALLOCATOR = 1 << 5,     /* blocks do not have glibc's header */
	HL_FEATURE_PYTHON = 1 << 6,              /* CPython has been on a stack */
	HL_FEATURE_DISABLING = 1 << 7,           /* a thread has called heapline_disable */
	HL_FEATURE_GENERAL_ONLY = 1 << 8,        /* anything that no fast path handles */
};

enum hl_path {
	/* hooks/events.c: the general path's code, compiled without its tests for features. At most one of
	 * these is open, and its two bits are the mode, which saves the path a load. The two values overlap,
	 * so test them with hl_call_begin_plain, and not with hl_path_is_open. */
	HL_PATH_PLAIN_COUNT = HL_MODE_COUNT,
	HL_PATH_PLAIN_PROFILE = HL_MODE_PROFILE,
	/* hooks/fast.h: malloc and free, under glibc's allocator. */
	HL_PATH_COUNT = 1 << 2,
	HL_PATH_PROFILE = 1 << 3,
	/* hooks/sampled.h: malloc, realloc and free of a block that is not picked. */
	HL_PATH_SAMPLED = 1 << 4,
	/* python/hooks/pools.h, in a process with Python. */
	HL_PATH_PYTHON = 1 << 5,        /* malloc and free */
	HL_PATH_POOLS = 1 << 6,         /* the blocks of Python's pools */
	HL_PATH_SAMPLED_POOLS = 1 << 7, /* the pooled blocks that are not picked */
	/* hooks/sized.h: the blocks of a built-in allocator. With Python, HL_PATH_POOLS is their path. */
	HL_PATH_SIZED = 1 << 8,
};

/* Publishes the process's mode, and the paths that fit it. */
void hl_paths_set_mode(enum hl_mode mode);

/* Closes the paths that do not handle `feature`, for good and in forked children too. */
void hl_paths_add_feature(enum hl_feature feature);

HL_INLINE bool hl_path_is_open(enum hl_path path)
{
	return HL_LOAD(hl_current.paths) & path;
}

#endif
