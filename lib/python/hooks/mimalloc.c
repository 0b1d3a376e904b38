#include "python/hooks/mimalloc.h"

#include "hooks/sampled.h"
#include "hooks/sized.h"
#include "python/call.h"
#include "python/hooks/cell_cache.h"
#include "python/hooks/pool_entries.h"
#include "python/hooks/wrapper.h"
#include "python/states.h"
#include "store/chunks.h"

#include <sys/mman.h>

enum { GUARD_BYTES = 24, LARGEST_CLASS = 128 << 10, PAGE = 4096 };

static const struct hl_sized_allocator allocator = { 0 };

static struct {
	size_t guard_bytes;            /* that Python's debug hooks add to each request */
	size_t least[HL_DOMAIN_COUNT]; /* the settings leave smaller requests out */
} rules;

/* mimalloc's size classes are 8 bytes, multiples of 16 up to 128, and then four for each power of two. A
 * larger block counts in whole pages: the addresses that mimalloc reserves beyond those are never touched. */
HL_INLINE size_t size_of(size_t requested)
{
	size_t size = requested + rules.guard_bytes;

	if (HL_LIKELY(size <= 128))
		return size <= 8 ? 8 : HL_ROUND_UP(size, 16);
	size_t step = size <= LARGEST_CLASS ? (size_t)1 << (61 - __builtin_clzl(size - 1)) : PAGE;
	return (size + step - 1) & -step;
}

/* As with pymalloc, the large blocks of a domain that the settings leave out count as raw. */
HL_INLINE enum hl_domain counted_domain(enum hl_domain domain)
{
	return HL_UNLIKELY(rules.least[domain]) ? HL_DOMAIN_RAW : domain;
}

/* False for a block that was left out, or is older than the wrappers. */
HL_INLINE bool is_recorded(const void *block)
{
	const uint32_t *entry = hl_shadow_find(hl_sized_key(block));

	return entry && *entry;
}

/* Tells the general path how to find the frames. The raw domain needs no thread state, just as malloc. */
static void prepare_capture(enum hl_domain domain)
{
	hl_tls.python.source = domain == HL_DOMAIN_RAW ? HL_BLOCK_MALLOCED : HL_BLOCK_POOLED;
	hl_tls.python.domain = counted_domain(domain);
}

/* The fast path for a new block. False if it declines. */
HL_INLINE bool try_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                         enum hl_domain domain)
{
	const char *frame = domain == HL_DOMAIN_RAW ? NULL : hl_states_running_frame();
	struct hl_thread *thread =
		HL_LIKELY(!hl_tls.is_switched) ? hl_call_begin_fast(HL_PATH_POOLS, hook) : NULL;

	if (HL_UNLIKELY(!thread))
		return false;
	if (domain == HL_DOMAIN_RAW)
		frame = hl_states_own_frame(&thread->stack, hook);
	uint32_t id = hl_cell_cache_find(thread, hook, frame, domain);
	return hl_sized_try_alloc(thread, id, block, hl_sized_code_of(size_of(requested)), requested);
}

static bool try_alloc_unpicked(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, hook);

	return thread && hl_sized_try_unpicked_alloc(thread, block, hl_sized_code_of(size_of(requested)),
	                                             requested, hook);
}

static HL_NOINLINE void alloc_otherwise(void *block, size_t requested, const struct hl_hook_frame *hook,
                                        enum hl_domain domain)
{
	if (requested < rules.least[domain] || try_alloc_unpicked(block, requested, hook))
		return;
	prepare_capture(domain);
	hl_sized_alloc(&allocator, block, size_of(requested), requested, hook);
	if (HL_LOAD(hl_python.has_met_jit) && HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE)
		hl_note_flag(HL_FLAG_PYTHON_JIT);
}

HL_INLINE void *end_alloc(void *block, size_t size, const struct hl_hook_frame *hook, enum hl_domain domain)
{
	if (HL_LIKELY(block) && HL_UNLIKELY(rules.least[domain] || !try_alloc(block, size, hook, domain)))
		alloc_otherwise(block, size, hook, domain);
	return hl_wrapper_end(block);
}

struct realloc_call {
	enum hl_domain domain;
	void *context, *old;
	size_t requested;
	void *block; /* the result, even if it is left out */
};

static struct hl_resized call_realloc(void *argument)
{
	struct realloc_call *call = argument;

	call->block = hl_wrapped[call->domain].realloc(call->context, call->old, call->requested);
	return (struct hl_resized){ .block = call->requested < rules.least[call->domain] ? NULL : call->block,
		                    .size = size_of(call->requested),
		                    .keeps_old = !call->block,
		                    .keeps_size = call->block == call->old };
}

static HL_NOINLINE void *resize(struct realloc_call call, const struct hl_hook_frame *hook)
{
	prepare_capture(call.domain);
	hl_sized_resize(&allocator, call.old, call.requested, hook, call_realloc, &call);
	return call.block;
}

static bool try_free_unpicked(void *block)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, __builtin_dwarf_cfa());

	return thread && hl_sized_try_unpicked_free(thread, block);
}

static HL_NOINLINE void free_otherwise(void *block)
{
	if (!try_free_unpicked(block) && is_recorded(block))
		hl_sized_free(&allocator, block);
}

HL_INLINE void release(void *block)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_POOLS, __builtin_dwarf_cfa());

	if (HL_UNLIKELY(!thread || !hl_sized_try_free(thread, block)))
		free_otherwise(block);
}

#define WRAPPERS(name, domain) \
	HL_WRAP_ALLOCS(name, domain, end_alloc) \
	static void *name##_realloc(void *context, void *old, size_t size) \
	{ \
		hl_wrapper_begin(domain, size, HL_HOOK_FRAME); \
		if (old && is_recorded(old)) \
			return hl_wrapper_end(resize( \
				(struct realloc_call){ domain, context, old, size, NULL }, HL_HOOK_FRAME)); \
		return end_alloc(hl_wrapped[domain].realloc(context, old, size), size, HL_HOOK_FRAME, \
		                 domain); \
	} \
	static void name##_free(void *context, void *block) \
	{ \
		if (block) \
			release(block); \
		hl_wrapped[domain].free(context, block); \
	} \
	static const struct hl_python_allocator name##_wrappers = { NULL, name##_malloc, name##_calloc, \
		                                                    name##_realloc, name##_free };

WRAPPERS(raw, HL_DOMAIN_RAW)
WRAPPERS(mem, HL_DOMAIN_MEM)
WRAPPERS(obj, HL_DOMAIN_OBJ)

void hl_mimalloc_wrap(bool has_guards)
{
	size_t least_if_off = HL_SETTING(PYTHON_RAW) ? HL_POOLED_LARGEST + 1 : SIZE_MAX;
	bool has_raw = hl_python.layout.has_raw_mimalloc;

	rules.guard_bytes = has_guards ? GUARD_BYTES : 0;
	rules.least[HL_DOMAIN_RAW] = HL_SETTING(PYTHON_RAW) ? 0 : SIZE_MAX;
	rules.least[HL_DOMAIN_MEM] = HL_SETTING(PYTHON_MEM) ? 0 : least_if_off;
	rules.least[HL_DOMAIN_OBJ] = HL_SETTING(PYTHON_OBJ) ? 0 : least_if_off;
	hl_python.has_hooked_objects = HL_SETTING(PYTHON_OBJ);
	hl_python.has_uncounted_blocks =
		!HL_SETTING(PYTHON_MEM) || !HL_SETTING(PYTHON_OBJ) || (has_raw && !HL_SETTING(PYTHON_RAW));
	if (has_raw)
		hl_wrapper_install(HL_DOMAIN_RAW, raw_wrappers);
	hl_wrapper_install(HL_DOMAIN_MEM, mem_wrappers);
	hl_wrapper_install(HL_DOMAIN_OBJ, obj_wrappers);
}

/* The mapping may be the first that heapline sees of Python's binary. Learning the caller's rule has that
 * examined. */
static void examine_caller(const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (HL_LOAD(hl_python.binary) || !hl_call_begin(&call, hook))
		return;
	if (call.mode == HL_MODE_PROFILE && call.thread)
		hl_rules_get(hook->return_address);
	hl_guard_restore(call.guard);
}

/* Once the wrappers are in place, mimalloc maps only inside them. Before that it is told by its arguments: it
 * suggests an address or asks for no swap space, and the rest of a Python that is starting does neither. */
bool hl_python_maps_for_mimalloc(const struct hl_hook_frame *hook, const void *address, int flags)
{
	if (HL_ACQUIRE(hl_python.state) == HL_PYTHON_RUNNING || hl_tls.python.hook)
		return hl_tls.python.hook && hl_python_may_unmap_for_mimalloc(hook);
	if ((flags & ~MAP_NORESERVE) != (MAP_PRIVATE | MAP_ANONYMOUS) ||
	    !(address || flags & MAP_NORESERVE) || HL_ACQUIRE(hl_current.mode) != HL_MODE_PROFILE ||
	    !HL_SETTING(PYTHON_INSTRU) || !HL_SETTING(C_MALLOC))
		return false;
	examine_caller(hook);
	/* In a binary that it shares, other code may map in that way too. */
	return hl_python_may_unmap_for_mimalloc(hook) &&
	       (hl_python.has_own_binary || hl_python_is_free_threaded());
}
