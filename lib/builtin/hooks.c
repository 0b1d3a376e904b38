#include "builtin/hooks.h"

#include "bind/detour.h"
#include "builtin/general.h"
#include "builtin/record.h"
#include "python/call.h"

/* The usual entries that allocate: as malloc, as calloc, and as operator new, which may throw. */
enum shape { AS_MALLOC, AS_CALLOC, AS_NEW, SHAPES };

/* None of the usual entries has more than three arguments. */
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
	/* Python must learn of a block that it asked for. */
	if (HL_UNLIKELY(!code || (path == HL_BUILTIN_SAMPLED && hl_python_is_present()) ||
	                !hl_builtin_try_alloc(path, block, code, requested, hook)))
		hl_builtin_record_alloc(entry->allocator, block, code ? hl_size_codes.sizes[code] : size,
		                        requested, hook);
	return block;
}

HL_INLINE void release(enum hl_builtin_path path, const struct hl_hooked_entry *entry, uintptr_t block,
                       uintptr_t b, uintptr_t c)
{
	if (HL_UNLIKELY(!hl_builtin_try_free(path, (void *)block)))
		hl_builtin_record_free(entry->allocator, (void *)block);
	call_free(entry, block, b, c);
}

/* Without a profile. The allocator tells the sizes. */

HL_INLINE void *allocate_counting(enum shape shape, const struct hl_hooked_entry *entry, uintptr_t a,
                                  uintptr_t b, uintptr_t c, const struct hl_hook_frame *hook)
{
	size_t requested = shape == AS_CALLOC ? a * b : a;
	void *block;

	if (!call_alloc(shape, entry, a, b, c, &block))
		return block;
	size_t size = hl_builtin_usable_size(entry, block, requested, b);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	struct hl_thread *thread = hl_builtin_counting_thread();

	if (HL_UNLIKELY(!thread))
		hl_builtin_record_alloc(entry->allocator, block, size, requested, hook);
	else if (HL_UNLIKELY(!hl_count_alloc(thread, HL_ROUND_UP(size, HL_SIZED_STEP))))
		hl_peak_exceeded(thread);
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

typedef uintptr_t usual_hook(uintptr_t, uintptr_t, uintptr_t, double);

struct usual_hooks {
	usual_hook *free, *alloc[SHAPES]; /* NULL leaves a shape to the general hook */
};

#define IS_INSIDE (hl_tls.built_in_call == HL_BUILT_IN_INSIDE)
/* Defines NAME_hooks. What follows `freeing`, if anything, is a first argument for both functions. */
#define DEFINE_HOOKS(name, allocation, freeing, ...) \
	DEFINE_ALLOC(name##_malloc, IS_INSIDE, \
	             allocation(__VA_ARGS__ AS_MALLOC, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_ALLOC(name##_calloc, IS_INSIDE, \
	             allocation(__VA_ARGS__ AS_CALLOC, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_ALLOC(name##_new, IS_INSIDE, allocation(__VA_ARGS__ AS_NEW, entry, a, b, c, HL_HOOK_FRAME)) \
	DEFINE_FREE(name##_free, IS_INSIDE, freeing(__VA_ARGS__ entry, a, b, c)) \
	static const struct usual_hooks name##_hooks = { name##_free, \
		                                         { name##_malloc, name##_calloc, name##_new } };

DEFINE_HOOKS(profile, allocate, release, HL_BUILTIN_PROFILE, )
DEFINE_HOOKS(python, allocate, release, HL_BUILTIN_PYTHON, )
DEFINE_HOOKS(sampled, allocate, release, HL_BUILTIN_SAMPLED, )
DEFINE_HOOKS(counting, allocate_counting, release_counting, )

#define IS_UNCOUNTED (hl_tls.guard == HL_GUARD_UNCOUNTED)
DEFINE_ALLOC(as_malloc_alloc, IS_UNCOUNTED, allocate_as_malloc(entry, a, b, c, HL_HOOK_FRAME))
DEFINE_FREE(as_malloc_free, IS_UNCOUNTED, release_as_malloc(entry, a, b, c))
static const struct usual_hooks as_malloc_hooks = { as_malloc_free, { [AS_MALLOC] = as_malloc_alloc } };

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
static usual_hook *pick(const struct usual_hooks *hooks, const struct hl_entry_kind *kind)
{
	if (kind->role == HL_FREES && kind->block == 0)
		return hooks->free;
	if (kind->role != HL_ALLOCATES || kind->is_vague)
		return NULL;
	if (kind->size == 0)
		return hooks->alloc[kind->may_throw ? AS_NEW : AS_MALLOC];
	return kind->count == 0 && kind->alignment == HL_NO_ARGUMENT && !kind->may_throw
	               ? hooks->alloc[AS_CALLOC]
	               : NULL;
}

void (*hl_builtin_prepare_hook(struct hl_hooked_entry *entry))(void)
{
	const struct hl_entry_kind *kind = &entry->kind;
	usual_hook *hook = pick(hooks_for(entry->allocator), kind);

	/* Any block is aligned to 8 bytes. */
	entry->aligning_bits = kind->flags == 1       ? HL_JEMALLOC_ALIGNMENT & ~3
	                       : kind->alignment == 1 ? ~(uintptr_t)15
	                                              : 0;
	return hook ? (void (*)(void))hook : (void (*)(void))hl_builtin_general_hook;
}
