/* The wrappers of Python's allocators. A block that Python takes from malloc is recorded by malloc's hook,
 * with the domain that these wrappers leave in TLS. They record only the blocks from Python's pools
 * themselves. Where Python uses mimalloc, the wrappers are those of mimalloc.c. */
#include "python/call.h"
#include "python/hooks/gil.h"
#include "python/hooks/mimalloc.h"
#include "python/hooks/pools.h"
#include "python/hooks/wrapper.h"
#include "store/chunks.h"
#include "store/message.h"

#include <string.h>
#include <unistd.h>

/* Python's own functions, besides those in hl_wrapped. */
static struct {
	struct hl_python_arenas arenas;
	void (*destroy_code)(char *code);
	size_t largest_pooled; /* 0 if Python has no pools */
} wrapped;

/* Whether the block came from a pool. The test of the size rules out the blocks of a malloc that heapline
 * cannot see. */
HL_INLINE bool is_pooled(const void *block, size_t size)
{
	return block && hl_tls.python.source == HL_BLOCK_AWAITED && size - 1 < wrapped.largest_pooled;
}

HL_INLINE void *end_alloc(void *block, size_t size, const struct hl_hook_frame *hook, enum hl_domain domain)
{
	if (HL_LIKELY(is_pooled(block, size)) && HL_UNLIKELY(!hl_pooled_try_alloc(block, size, hook, domain)))
		hl_pooled_alloc_otherwise(block, size, hook);
	return hl_wrapper_end(block);
}

/* Under the GIL, no other thread can get the old block's address before it is released here. */
HL_INLINE void *end_realloc(void *old, void *block, size_t size, const struct hl_hook_frame *hook,
                            enum hl_domain domain)
{
	if (!old)
		return end_alloc(block, size, hook, domain);
	if (is_pooled(block, size)) {
		hl_tls.python.source = HL_BLOCK_POOLED;
		hl_pooled_event(old, block, size, hook);
	} else if (block && hl_pooled_find(old)) {
		hl_pooled_event(old, NULL, size, hook);
	}
	return hl_wrapper_end(block);
}

#define POOL_HOOKS(name, domain) \
	HL_WRAP_ALLOCS(name, domain, end_alloc) \
	static void *name##_realloc(void *context, void *block, size_t size) \
	{ \
		hl_wrapper_begin(domain, size, HL_HOOK_FRAME); \
		return end_realloc(block, hl_wrapped[domain].realloc(context, block, size), size, \
		                   HL_HOOK_FRAME, domain); \
	} \
	static void name##_free(void *context, void *block) \
	{ \
		hl_pooled_free(context, block, hl_wrapped[domain].free); \
	}

POOL_HOOKS(mem, HL_DOMAIN_MEM)
POOL_HOOKS(obj, HL_DOMAIN_OBJ)

struct raw_call {
	bool is_outermost, was_switched;
};

/* The mem and obj domains pass their large blocks on to the raw one, and keep their own domain. */
HL_INLINE struct raw_call begin_raw(size_t size, const struct hl_hook_frame *hook)
{
	struct raw_call call = { !hl_tls.python.hook, hl_tls.is_switched };

	if (call.is_outermost) {
		hl_wrapper_begin(HL_DOMAIN_RAW, size, hook);
		if (!HL_SETTING(PYTHON_RAW))
			hl_tls.is_switched = HL_SETTING(FILTER_ENABLED);
	}
	return call;
}

HL_INLINE void *end_raw(struct raw_call call, void *block)
{
	hl_tls.is_switched = call.was_switched;
	return call.is_outermost ? hl_wrapper_end(block) : block;
}

static void *raw_malloc(void *context, size_t size)
{
	struct raw_call call = begin_raw(size, HL_HOOK_FRAME);

	return end_raw(call, hl_wrapped[HL_DOMAIN_RAW].malloc(context, size));
}

static void *raw_calloc(void *context, size_t count, size_t size)
{
	struct raw_call call = begin_raw(count * size, HL_HOOK_FRAME);

	return end_raw(call, hl_wrapped[HL_DOMAIN_RAW].calloc(context, count, size));
}

static void *raw_realloc(void *context, void *block, size_t size)
{
	struct raw_call call = begin_raw(size, HL_HOOK_FRAME);

	return end_raw(call, hl_wrapped[HL_DOMAIN_RAW].realloc(context, block, size));
}

/* Keeps an arena from counting as a mapping, since its blocks are counted. Returns the guard to restore, or
 * 0. The smaller chunks that hold Python's frames come this way too, and stay the program's mappings. */
static uintptr_t begin_arena(size_t size)
{
	enum { SMALLEST_ARENA = 256 << 10 };

	return size >= SMALLEST_ARENA && hl_tls.guard != HL_GUARD_FORKING ? hl_guard_set(HL_GUARD_UNCOUNTED)
	                                                                  : 0;
}

static void *map_arena(void *context, size_t size)
{
	uintptr_t guard = begin_arena(size);
	void *arena = wrapped.arenas.map(context, size);

	if (guard)
		hl_guard_restore(guard);
	return arena;
}

static void unmap_arena(void *context, void *arena, size_t size)
{
	uintptr_t guard = begin_arena(size);

	wrapped.arenas.unmap(context, arena, size);
	if (guard)
		hl_guard_restore(guard);
}

/* The destructor of code objects. Python frees many of them as it ends, so its end is noticed here too. */
static void destroy_code(char *code)
{
	/* In a forked child, hl_start resets hl_frames_lock, which a thread of the parent may have held. */
	if (hl_start() == HL_MODE_PROFILE && !hl_python_positions_forget(code))
		hl_note_loss(HL_LOSS_BUSY);
	if (hl_python.calls.is_finalizing())
		HL_PUBLISH(hl_python.state, HL_PYTHON_IDLE);
	wrapped.destroy_code(code);
}

static void hook_code_type(void)
{
	void (**destructor)(char *code) = (void *)(hl_python.code_type + hl_python_field(HL_TYPE_DESTRUCTOR));

	/* The wrapper stays in place if Python starts anew. One that the program has put in front of it still
	 * leads to it. */
	if (hl_python.is_hooked)
		return;
	wrapped.destroy_code = *destructor;
	HL_PUBLISH(*destructor, destroy_code);
}

static void hook_arenas(void)
{
	struct hl_python_arenas arenas;

	hl_python.calls.get_arenas(&arenas);
	if (arenas.map == map_arena)
		return;
	wrapped.arenas = arenas;
	hl_python.calls.set_arenas(&(struct hl_python_arenas){ arenas.context, map_arena, unmap_arena });
}

static void hook_pools(bool has_pools)
{
	hl_python.has_hooked_objects = HL_SETTING(PYTHON_OBJ);
	wrapped.largest_pooled = has_pools ? HL_POOLED_LARGEST : 0;
	if (HL_SETTING(PYTHON_MEM))
		hl_wrapper_install(HL_DOMAIN_MEM,
		                   (struct hl_python_allocator){ NULL, mem_malloc, mem_calloc, mem_realloc,
		                                                 has_pools ? mem_free : NULL });
	if (HL_SETTING(PYTHON_OBJ))
		hl_wrapper_install(HL_DOMAIN_OBJ,
		                   (struct hl_python_allocator){ NULL, obj_malloc, obj_calloc, obj_realloc,
		                                                 has_pools ? obj_free : NULL });
	if (has_pools)
		hook_arenas();
	hl_python.has_uncounted_blocks = has_pools && !(HL_SETTING(PYTHON_MEM) && HL_SETTING(PYTHON_OBJ));
}

static void hook_allocators(void)
{
	/* Python has a name only for its own allocators, so it gives none while these wrappers are in
	 * place. */
	const char *name = hl_python.calls.allocator_name();
	const char *statistics = hl_environment_get(environ, "PYTHONMALLOCSTATS");
	bool has_pools = name && hl_starts_with(name, "pymalloc");
	bool has_mimalloc = name && hl_starts_with(name, "mimalloc");
	/* A free-threaded build does not look at its allocators to tell what to print. */
	bool prints_less =
		(has_pools || has_mimalloc) && statistics && *statistics && !hl_python_is_free_threaded();

	if (!name && hl_python.is_hooked)
		return;
	if (name && !(has_mimalloc && hl_python.layout.has_raw_mimalloc))
		hl_wrapper_install(HL_DOMAIN_RAW, (struct hl_python_allocator){ NULL, raw_malloc, raw_calloc,
		                                                                raw_realloc, NULL });
	hl_python.has_hooked_mimalloc = has_mimalloc && !prints_less;
	if (hl_python.has_hooked_mimalloc) {
		hl_mimalloc_wrap(hl_ends_with(name, "_debug"));
		return;
	}
	/* What mimalloc has mapped by now counts as an allocator's. */
	hl_python.has_uncounted_blocks = has_mimalloc || hl_python_is_free_threaded();
	if (!HL_SETTING(PYTHON_MEM) && !HL_SETTING(PYTHON_OBJ))
		return;
	if (prints_less)
		hl_python_set_trouble(HL_PYTHON_PRINTS_STATISTICS);
	else if (!has_pools && !(name && hl_starts_with(name, "malloc")))
		hl_python_set_trouble(HL_PYTHON_OTHER_ALLOCATOR);
	else
		hook_pools(has_pools);
}

/* Python has chosen its allocators by the time that it has an interpreter, and has made no object yet. */
void hl_python_hook_if_started(const struct hl_hook_frame *hook)
{
	static struct hl_lock lock;

	if (!hl_code_has_call(hl_python.code.whole, hook->return_address) ||
	    !hl_python.calls.first_interpreter() || hl_python.calls.is_finalizing() ||
	    hl_start() != HL_MODE_PROFILE || !hl_try_lock(&lock))
		return;
	if (HL_ACQUIRE(hl_python.state) == HL_PYTHON_IDLE) {
		hook_code_type();
		if (HL_SETTING(C_MALLOC))
			hook_allocators();
		hl_python.is_hooked = true;
		hl_say_any_notice();
		hl_pooled_install();
		hl_gil_start();
		HL_PUBLISH(hl_python.state, HL_PYTHON_RUNNING);
	}
	hl_unlock(&lock);
}
