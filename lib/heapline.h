/* heapline.h: lets a program talk to heapline. C89 and C++, with GCC or Clang.
 * There is nothing to link. When the program does not run under heapline, the calls do nothing.
 * Any thread may make them, and they keep errno. */
#ifndef HEAPLINE_H
#define HEAPLINE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef HEAPLINE_BUILDING
#define HEAPLINE_API_
#else
#define HEAPLINE_API_ __attribute__((weak, visibility("default")))
#endif

/* Sizes are usable sizes, as malloc_usable_size gives them. */
struct heapline_stats {
	uint64_t allocs, frees;
	int64_t live_bytes, peak_bytes;
};

/* Fills in the process's figures so far and returns 1. Returns 0, and leaves `stats` alone, when heapline is
 * not recording. */
HEAPLINE_API_ int heapline_get_stats(struct heapline_stats *stats);

/* Opens a tag within the calling thread's current one, and closes it again. A block is charged to the tag
 * that was innermost when it was allocated. The name is copied. A pop with no open tag does nothing. */
HEAPLINE_API_ void heapline_tag_push(const char *name);
HEAPLINE_API_ void heapline_tag_pop(void);

/* Saves every site's counters in the profile. Returns the dump's number, or 0 if none was taken. The label is
 * copied, and may be NULL. */
HEAPLINE_API_ int heapline_dump(const char *label);

/* Switch the recording of the calling thread's allocations. Frees of recorded blocks always count. */
HEAPLINE_API_ void heapline_enable(void);
HEAPLINE_API_ void heapline_disable(void);

/* Tell of the blocks that the program hands out from a pool, arena or free list of its own. They are reported
 * apart from the heap. `pool` is any address that stands for the pool, and neither it nor `block` is read.
 * A NULL block, and the free of a block that the pool does not have, do nothing. */
HEAPLINE_API_ void heapline_pool_alloc(const void *pool, const void *block, size_t size);
HEAPLINE_API_ void heapline_pool_free(const void *pool, const void *block);
/* All of the pool's blocks are gone. It keeps its name. */
HEAPLINE_API_ void heapline_pool_reset(const void *pool);
/* Names the pool and its live blocks. Reports add up the pools of one name. The name is copied, and NULL
 * takes it away. */
HEAPLINE_API_ void heapline_pool_name(const void *pool, const char *name);

#ifndef HEAPLINE_BUILDING

/* In code that is not position-independent, the linker would settle on a null address for good. */
#if defined(__x86_64__) && !defined(__PIC__)
#define HEAPLINE_FIND_(pointer, name) \
	__asm__(".weak " #name "\n\t{movq " #name "@GOTPCREL(%%rip), %0|mov %0, QWORD PTR " #name \
	        "@GOTPCREL[rip]}" \
	        : "=r"(pointer))
#else
#define HEAPLINE_FIND_(pointer, name) (pointer) = (name)
#endif

#define HEAPLINE_INLINE_ static __inline__ __attribute__((always_inline, no_instrument_function, unused))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define HEAPLINE_IF_LOADED_(result, name, parameters, statement) \
	HEAPLINE_INLINE_ result name##_if_loaded parameters \
	{ \
		result(*function) parameters; \
		HEAPLINE_FIND_(function, name); \
		statement; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

HEAPLINE_IF_LOADED_(int, heapline_get_stats, (struct heapline_stats * stats),
                    return function ? function(stats) : 0)
HEAPLINE_IF_LOADED_(void, heapline_tag_push, (const char *name), if (function) function(name))
HEAPLINE_IF_LOADED_(void, heapline_tag_pop, (void), if (function) function())
HEAPLINE_IF_LOADED_(int, heapline_dump, (const char *label), return function ? function(label) : 0)
HEAPLINE_IF_LOADED_(void, heapline_enable, (void), if (function) function())
HEAPLINE_IF_LOADED_(void, heapline_disable, (void), if (function) function())
HEAPLINE_IF_LOADED_(void, heapline_pool_alloc, (const void *pool, const void *block, size_t size),
                    if (function) function(pool, block, size))
HEAPLINE_IF_LOADED_(void, heapline_pool_free, (const void *pool, const void *block),
                    if (function) function(pool, block))
HEAPLINE_IF_LOADED_(void, heapline_pool_reset, (const void *pool), if (function) function(pool))
HEAPLINE_IF_LOADED_(void, heapline_pool_name, (const void *pool, const char *name),
                    if (function) function(pool, name))

/* Hides where a pointer is from. Or GCC would warn that a new block may be read before it is written. */
#define HEAPLINE_UNREAD_(pointer) \
	__extension__({ \
		const void *heapline_address_ = (pointer); \
		__asm__("" : "+r"(heapline_address_)); \
		heapline_address_; \
	})

#define heapline_get_stats(stats) heapline_get_stats_if_loaded(stats)
#define heapline_tag_push(name) heapline_tag_push_if_loaded(name)
#define heapline_tag_pop() heapline_tag_pop_if_loaded()
#define heapline_dump(label) heapline_dump_if_loaded(label)
#define heapline_enable() heapline_enable_if_loaded()
#define heapline_disable() heapline_disable_if_loaded()
#define heapline_pool_alloc(pool, block, size) \
	heapline_pool_alloc_if_loaded(HEAPLINE_UNREAD_(pool), HEAPLINE_UNREAD_(block), size)
#define heapline_pool_free(pool, block) \
	heapline_pool_free_if_loaded(HEAPLINE_UNREAD_(pool), HEAPLINE_UNREAD_(block))
#define heapline_pool_reset(pool) heapline_pool_reset_if_loaded(HEAPLINE_UNREAD_(pool))
#define heapline_pool_name(pool, name) heapline_pool_name_if_loaded(HEAPLINE_UNREAD_(pool), name)

HEAPLINE_INLINE_ char heapline_scope_begin_(const char *name)
{
	heapline_tag_push(name);
	return 0;
}

HEAPLINE_INLINE_ void heapline_scope_end_(const char *scope)
{
	(void)scope;
	heapline_tag_pop();
}

#define HEAPLINE_JOIN_(a, b) a##b
#define HEAPLINE_SCOPE_NAME_(number) HEAPLINE_JOIN_(heapline_scope_, number)

/* A declaration: opens a tag that closes with the enclosing block, also by return or an exception. */
#define HEAPLINE_SCOPE(name) \
	const char HEAPLINE_SCOPE_NAME_(__COUNTER__) __attribute__((cleanup(heapline_scope_end_), unused)) = \
		heapline_scope_begin_(name)

#endif

#ifdef __cplusplus
}
#endif

#endif
