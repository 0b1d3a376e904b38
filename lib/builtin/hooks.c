#include "builtin/hooks.h"

#include "bind/detour.h"
#include "builtin/general.h"
#include "builtin/record.h"
#include "python/call.h"

#define IS_INSIDE (hl_tls.built_in_call == HL_BUILT_IN_INSIDE)

/* The usual entries that allocate: as malloc, as calloc, and as operator new, which may throw. */
enum shape { AS_MALLOC, AS_CALLOC, AS_NEW, SHAPES };

/* None of the usual entries has more than three arguments, but for a fourth of some that resize. */
HL_INLINE uintptr_t call_original(const struct hl_hooked_entry *entry, uintptr_t a, uintptr_t b, uintptr_t c)
{
	return ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t))(void (*)(void))entry->original)(a, b, c);
}

HL_INLINE void call_free(const struct hl_hooked_entry *entry, uintptr_t a, uintptr_t b, uintptr_t c)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	call_original(entry, a, b, c);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
}

/* Returns whether there is a block to record, and then leaves the thread marked as inside. As in
 * general.c, an entry that may throw leaves the block to an entry that it calls. */
HL_INLINE bool call_alloc(enum shape shape, const struct hl_hooked_entry *entry, uintptr_t a, uintptr_t b,
                          uintptr_t c, void **block)
{
	hl_tls.built_in_call = shape == AS_NEW ? HL_BUILT_IN_MAY_THROW : HL_BUILT_IN_INSIDE;
	*block = (void *)call_original(entry, a, b, c);
	if (HL_UNLIKELY(!*block || (shape == AS_NEW && hl_tls.built_in_call != HL_BUILT_IN_MAY_THROW))) {
		hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
		return false;
	}
	if (shape == AS_NEW)
		hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	return true;
}

/* Where the code of the block's size is kept, or NULL if the request does not tell the size. */
HL_INLINE uint8_t *code_slot(struct hl_hooked_entry *entry, size_t requested, uintptr_t second)
{
	bool is_told = !(second & entry->aligning_bits) &&
	               requested <= (sizeof entry->size_codes - 1) * HL_SIZED_STEP;

	return HL_LIKELY(is_told) ? &entry->size_codes[(requested + HL_SIZED_STEP - 1) / HL_SIZED_STEP]
	                          : NULL;
}

/* `size` is needed only if `code` is 0. */
HL_INLINE void record(enum hl_builtin_path path, const struct hl_hooked_entry *entry, void *block,
                      unsigned code, size_t size, size_t requested, const struct hl_hook_frame *hook)
{
	/* Python must learn of a block that it asked for. */
	if (HL_UNLIKELY(!code || (path == HL_BUILTIN_SAMPLED && hl_python_is_present()) ||
	                !hl_builtin_try_alloc(path, block, code, requested, hook)))
		hl_builtin_record_alloc(entry->allocator, block, code ? hl_size_codes.sizes[code] : size,
		                        requested, hook);
}

HL_INLINE void *allocate(enum hl_builtin_path path, enum shape shape, struct hl_hooked_entry *entry,
                         uintptr_t a, uintptr_t b, uintptr_t c, const struct hl_hook_frame *hook)
{
	size_t requested = shape == AS_CALLOC ? a * b : a;
	void *block;

	if (!call_alloc(shape, entry, a, b, c, &block))
		return block;
	uint8_t *slot = code_slot(entry, requested, b);
	unsigned code = slot ? HL_LOAD(*slot) : 0;
	size_t size = 0;

	if (HL_UNLIKELY(!code)) {
		size = hl_builtin_usable_size(entry, block, requested, b);
		code = hl_sized_code_of(size);
		/* A block that the allocator picks for its own sampling can be far larger than its like. */
		if (slot && size <= 2 * requested + 16)
			HL_STORE(*slot, (uint8_t)code);
	}
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	record(path, entry, block, code, size, requested, hook);
	return block;
}

HL_INLINE void release(enum hl_builtin_path path, const struct hl_hooked_entry *entry, uintptr_t block,
                       uintptr_t b, uintptr_t c)
{
	if (HL_UNLIKELY(!hl_builtin_try_free(path, (void *)block)))
		hl_builtin_record_free(entry->allocator, (void *)block);
	call_free(entry, block, b, c);
}

/* Returns the new block, and its size in `*size`, which is 0 if there is none. */
HL_INLINE void *call_resize(const struct hl_hooked_entry *entry, uintptr_t old, size_t requested, uintptr_t c,
                            uintptr_t d, size_t *size)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	void *block = (void *)entry->original(old, requested, c, d, 0, 0).first;
	*size = HL_LIKELY(block) ? hl_builtin_usable_size(entry, block, requested, c) : 0;
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	return block;
}

static HL_NOINLINE void *resize_in_general(const struct hl_hooked_entry *entry, uintptr_t a, uintptr_t b,
                                           uintptr_t c, uintptr_t d, const struct hl_hook_frame *hook)
{
	return (void *)hl_builtin_call(entry, (const uintptr_t[]){ a, b, c, d, 0, 0 }, hook).first;
}

HL_INLINE void *resize(enum hl_builtin_path path, const struct hl_hooked_entry *entry, uintptr_t old,
                       size_t requested, uintptr_t c, uintptr_t d, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread =
		HL_UNLIKELY(IS_INSIDE || !old) ? NULL : hl_builtin_begin_release(path, hook);
	uint32_t held = thread ? hl_sized_try_take(thread, (void *)old, path == HL_BUILTIN_SAMPLED) : 0;
	size_t size;

	if (HL_UNLIKELY(!held))
		return resize_in_general(entry, old, requested, c, d, hook);
	void *block = call_resize(entry, old, requested, c, d, &size);
	/* With a size of 0, NULL is no failure: the block is gone. */
	if (HL_UNLIKELY(!block && requested))
		hl_sized_cancel_resize(thread, (void *)old, held);
	else
		hl_sized_end_resize(thread, (void *)old, held, size);
	if (HL_LIKELY(block))
		record(path, entry, block, hl_sized_code_of(size), size, requested, hook);
	return block;
}

/* Without a profile. The allocator tells the sizes. */

HL_INLINE void count_new(const struct hl_hooked_entry *entry, void *block, size_t size, size_t requested,
                         const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_builtin_counting_thread();

	if (HL_UNLIKELY(!thread))
		hl_builtin_record_alloc(entry->allocator, block, size, requested, hook);
	else if (HL_UNLIKELY(!hl_count_alloc(thread, HL_ROUND_UP(size, HL_SIZED_STEP))))
		hl_peak_exceeded(thread);
}

HL_INLINE void *allocate_counting(enum shape shape, const struct hl_hooked_entry *entry, uintptr_t a,
                                  uintptr_t b, uintptr_t c, const struct hl_hook_frame *hook)
{
	size_t requested = shape == AS_CALLOC ? a * b : a;
	void *block;

	if (!call_alloc(shape, entry, a, b, c, &block))
		return block;
	size_t size = hl_builtin_usable_size(entry, block, requested, b);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	count_new(entry, block, size, requested, hook);
	return block;
}

HL_INLINE void release_counting(const struct hl_hooked_entry *entry, uintptr_t block, uintptr_t b,
                                uintptr_t c)
{
	struct hl_thread *thread = hl_builtin_counting_thread();

	if (HL_LIKELY(thread))
		hl_count_free(thread,
		              HL_ROUND_UP(entry->allocator->sized.usable_size((void *)block), HL_SIZED_STEP));
	else
		hl_builtin_record_free(entry->allocator, (void *)block);
	call_free(entry, block, b, c);
}

HL_INLINE void *resize_counting(const struct hl_hooked_entry *entry, uintptr_t old, size_t requested,
                                uintptr_t c, uintptr_t d, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(IS_INSIDE || !old || !hl_builtin_counting_thread()))
		return resize_in_general(entry, old, requested, c, d, hook);
	size_t old_size = entry->allocator->sized.usable_size((void *)old), size;
	void *block = call_resize(entry, old, requested, c, d, &size);
	struct hl_thread *thread = hl_builtin_counting_thread();

	if (HL_UNLIKELY(!block && requested))
		return NULL;
	if (HL_LIKELY(thread))
		hl_count_free(thread, HL_ROUND_UP(old_size, HL_SIZED_STEP));
	else
		hl_count_shared_free(HL_ROUND_UP(old_size, HL_SIZED_STEP));
	if (HL_LIKELY(block))
		count_new(entry, block, size, requested, hook);
	return block;
}

/* For the allocator behind malloc. It may call malloc by that name, so malloc's hooks must pass its calls on.
 */

HL_INLINE uintptr_t call_uncounted(const struct hl_hooked_entry *entry, uintptr_t a, uintptr_t b, uintptr_t c)
{
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED), result = call_original(entry, a, b, c);

	hl_guard_restore(guard);
	return result;
}

HL_INLINE void *allocate_as_malloc(const struct hl_hooked_entry *entry, size_t requested, uintptr_t b,
                                   uintptr_t c, const struct hl_hook_frame *hook)
{
	void *block = (void *)call_uncounted(entry, requested, b, c);

	return HL_LIKELY(block) ? hl_event_alloc(block, requested, hook) : NULL;
}

HL_INLINE void release_as_malloc(const struct hl_hooked_entry *entry, uintptr_t block, uintptr_t b,
                                 uintptr_t c)
{
	hl_event_forget((void *)block);
	call_uncounted(entry, block, b, c);
}

/* These define a hook, which passes a call on if `is_inner`. */
#define DEFINE_ALLOC(name, is_inner, allocation) \
	static uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, double context) \
	{ \
		struct hl_hooked_entry *entry = (struct hl_hooked_entry *)hl_detour_context(context); \
		if (HL_UNLIKELY(is_inner)) \
			return call_original(entry, a, b, c); \
		void *block = allocation; \
		HL_NO_TAIL_CALL(); \
		return (uintptr_t)block; \
	}
#define DEFINE_FREE(name, is_inner, freeing) \
	static uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, double context) \
	{ \
		const struct hl_hooked_entry *entry = hl_detour_context(context); \
		if (HL_UNLIKELY((is_inner) || !a)) \
			return call_original(entry, a, b, c); \
		freeing; \
		return 0; \
	}

/* `resizing` makes that test itself. */
#define DEFINE_RESIZE(name, resizing) \
	static uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, double context) \
	{ \
		const struct hl_hooked_entry *entry = hl_detour_context(context); \
		void *block = resizing; \
		HL_NO_TAIL_CALL(); \
		return (uintptr_t)block; \
	}

typedef void any_hook(void);

/* NULL leaves an entry to the general hook. */
struct usual_hooks {
	uintptr_t (*alloc[SHAPES])(uintptr_t, uintptr_t, uintptr_t, double);
	uintptr_t (*free)(uintptr_t, uintptr_t, uintptr_t, double);
	uintptr_t (*resize)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, double);
};

/* Defines NAME_hooks. What follows `resizing`, if anything, is a first argument for the three functions. */
#define DEFINE_HOOKS(name, allocation, freeing, resizing, ...) \
	DEFINE_ALLOC(name##_malloc, IS_INSIDE, \
	             allocation(__VA_ARGS__ AS_MALLOC, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_ALLOC(name##_calloc, IS_INSIDE, \
	             allocation(__VA_ARGS__ AS_CALLOC, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_ALLOC(name##_new, IS_INSIDE, allocation(__VA_ARGS__ AS_NEW, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_FREE(name##_free, IS_INSIDE, freeing(__VA_ARGS__ entry, a, b, c)) \
	DEFINE_RESIZE(name##_realloc, resizing(__VA_ARGS__ entry, a, b, c, d, HL_HOOK_FRAME)) \
	static const struct usual_hooks name##_hooks = { { name##_malloc, name##_calloc, name##_new }, \
		                                         name##_free, \
		                                         name##_realloc };

DEFINE_HOOKS(profile, allocate, release, resize, HL_BUILTIN_PROFILE, )
DEFINE_HOOKS(python, allocate, release, resize, HL_BUILTIN_PYTHON, )
DEFINE_HOOKS(sampled, allocate, release, resize, HL_BUILTIN_SAMPLED, )
DEFINE_HOOKS(counting, allocate_counting, release_counting, resize_counting, )

#define IS_UNCOUNTED (hl_tls.guard == HL_GUARD_UNCOUNTED)
DEFINE_ALLOC(as_malloc_alloc, IS_UNCOUNTED, allocate_as_malloc(entry, a, b, c, HL_HOOK_FRAME))
DEFINE_FREE(as_malloc_free, IS_UNCOUNTED, release_as_malloc(entry, a, b, c))
static const struct usual_hooks as_malloc_hooks = { .alloc[AS_MALLOC] = as_malloc_alloc,
	                                            .free = as_malloc_free };

/* Each set is right in any state of the process, and fast in the present one. */
static const struct usual_hooks *hooks_for(const struct hl_hooked_allocator *allocator)
{
	if (allocator->sized.is_malloc)
		return &as_malloc_hooks;
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_COUNT && allocator->sized.usable_size)
		return &counting_hooks;
	if (HL_SETTING(STACK_SAMPLING))
		return &sampled_hooks;
	return hl_python_is_present() ? &python_hooks : &profile_hooks;
}

/* NULL for an entry that is not a usual one. */
static any_hook *pick(const struct usual_hooks *hooks, const struct hl_entry_kind *kind)
{
	if (kind->role == HL_FREES && kind->block == 0)
		return (any_hook *)hooks->free;
	if (kind->role == HL_RESIZES && kind->block == 0 && kind->size == 1)
		return (any_hook *)hooks->resize;
	if (kind->role != HL_ALLOCATES || kind->is_vague)
		return NULL;
	if (kind->size == 0)
		return (any_hook *)hooks->alloc[kind->may_throw ? AS_NEW : AS_MALLOC];
	if (kind->count == 0 && kind->alignment == HL_NO_ARGUMENT && !kind->may_throw)
		return (any_hook *)hooks->alloc[AS_CALLOC];
	return NULL;
}

void (*hl_builtin_prepare_hook(struct hl_hooked_entry *entry))(void)
{
	const struct hl_entry_kind *kind = &entry->kind;
	any_hook *hook = pick(hooks_for(entry->allocator), kind);

	/* Any block is aligned to 8 bytes. */
	entry->aligning_bits = kind->flags == 1       ? HL_JEMALLOC_ALIGNMENT & ~3
	                       : kind->alignment == 1 ? ~(uintptr_t)15
	                                              : 0;
	return hook ? hook : (any_hook *)hl_builtin_general_hook;
}
