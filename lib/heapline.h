/* heapline.h: lets a program talk to heapline. C89 and C++, with GCC or Clang.
 * There is nothing to link. When the program does not run under heapline, the calls do nothing. */
#ifndef HEAPLINE_H
#define HEAPLINE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sizes are usable sizes, as malloc_usable_size gives them. */
struct heapline_stats {
	uint64_t allocs, frees;
	int64_t live_bytes, peak_bytes;
};

/* Fills in the process's figures so far and returns 1. Returns 0, and leaves `stats` alone, when heapline is
 * not recording. Any thread may call it. */
#ifdef HEAPLINE_BUILDING
int heapline_get_stats(struct heapline_stats *stats);
#else
__attribute__((weak, visibility("default"))) int heapline_get_stats(struct heapline_stats *stats);

static __inline__ int heapline_get_stats_if_loaded(struct heapline_stats *stats)
{
	int (*function)(struct heapline_stats *);

	/* In code that is not position-independent, the linker would settle on a null address for good. */
#if defined(__x86_64__) && !defined(__PIC__)
	__asm__(".weak heapline_get_stats\n\t{movq heapline_get_stats@GOTPCREL(%%rip), %0|"
	        "mov %0, QWORD PTR heapline_get_stats@GOTPCREL[rip]}"
	        : "=r"(function));
#else
	function = heapline_get_stats;
#endif
	return function ? function(stats) : 0;
}
#define heapline_get_stats(stats) heapline_get_stats_if_loaded(stats)
#endif

#ifdef __cplusplus
}
#endif

#endif
