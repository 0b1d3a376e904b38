#include "builtin/hooks.h"

#include "bind/detour.h"
#include "builtin/general.h"
#include "builtin/record.h"
#include "python/call.h"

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

/* Where the code of the block's size is kept, or NULL if the request does not tell the size. */
HL_INLINE uint8_t *code_slot(struct hl_hooked_entry *entry, size_t requested, uintptr_t second)
{
	bool is_told = !(second & entry->aligning_bits) &&
	               requested <= (sizeof entry->size_codes - 1) * HL_SIZED_STEP;

	return HL_LIKELY(is_told) ? &entry->size_codes[(requested + HL_SIZED_STEP - 1) / HL_SIZED_STEP]
	                          : NULL;
}

HL_INLINE void *allocate(enum hl_builtin_path path, struct hl_hooked_entry *entry, size_t requested,
                         uintptr_t b, uintptr_t c, const struct hl_hook_frame *hook)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	void *block = (void *)call_original(entry, requested, b, c);
	uint8_t *slot = code_slot(entry, requested, b);
	unsigned code = slot ? HL_LOAD(*slot) : 0;
	size_t size = 0;

	if (HL_UNLIKELY(!code) && block) {
		size = hl_builtin_usable_size(entry, block, requested, b);
		code = hl_sized_code_of(size);
		/* A block that the allocator picks for its own sampling can be far larger than its like. */
		if (slot && size <= 2 * requested + 16)
			HL_STORE(*slot, (uint8_t)code);
	}
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	if (HL_UNLIKELY(!block))
		return NULL;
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

HL_INLINE void *allocate_counting(const struct hl_hooked_entry *entry, size_t requested, uintptr_t b,
                                  uintptr_t c, const struct hl_hook_frame *hook)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	void *block = (void *)call_original(entry, requested, b, c);
	size_t size = HL_LIKELY(block) ? hl_builtin_usable_size(entry, block, requested, b) : 0;
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	struct hl_thread *thread = hl_builtin_counting_thread();

	if (HL_UNLIKELY(!block))
		return NULL;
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

/* Defines NAME_alloc and NAME_free, which pass a call on if `is_inner`. */
#define DEFINE_HOOKS(name, is_inner, allocation, freeing) \
	static uintptr_t name##_alloc(uintptr_t a, uintptr_t b, uintptr_t c, double context) \
	{ \
		struct hl_hooked_entry *entry = (struct hl_hooked_entry *)hl_detour_context(context); \
		if (HL_UNLIKELY(is_inner)) \
			return call_original(entry, a, b, c); \
		void *block = allocation; \
		HL_NO_TAIL_CALL(); \
		return (uintptr_t)block; \
	} \
	static uintptr_t name##_free(uintptr_t a, uintptr_t b, uintptr_t c, double context) \
	{ \
		const struct hl_hooked_entry *entry = hl_detour_context(context); \
		if (HL_UNLIKELY((is_inner) || !a)) \
			return call_original(entry, a, b, c); \
		freeing; \
		return 0; \
	}

#define IS_INSIDE (hl_tls.built_in_call == HL_BUILT_IN_INSIDE)
#define DEFINE_PATH(name, path) \
	DEFINE_HOOKS(name, IS_INSIDE, allocate(path, entry, a, b, c, HL_HOOK_FRAME), \
	             release(path, entry, a, b, c))

DEFINE_PATH(profile, HL_BUILTIN_PROFILE)
DEFINE_PATH(python, HL_BUILTIN_PYTHON)
DEFINE_PATH(sampled, HL_BUILTIN_SAMPLED)
DEFINE_HOOKS(counting, IS_INSIDE, allocate_counting(entry, a, b, c, HL_HOOK_FRAME),
             release_counting(entry, a, b, c))
DEFINE_HOOKS(as_malloc, hl_tls.guard == HL_GUARD_UNCOUNTED, allocate_as_malloc(entry, a, b, c, HL_HOOK_FRAME),
             release_as_malloc(entry, a, b, c))

struct hook_pair {
	uintptr_t (*alloc)(uintptr_t, uintptr_t, uintptr_t, double),
		(*free)(uintptr_t, uintptr_t, uintptr_t, double);
};

/* Each pair is right in any state of the process, and fast in the present one. */
static struct hook_pair pair_for(const struct hl_hooked_allocator *allocator)
{
	if (allocator->sized.is_malloc)
		return (struct hook_pair){ as_malloc_alloc, as_malloc_free };
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_COUNT && allocator->sized.usable_size)
		return (struct hook_pair){ counting_alloc, counting_free };
	if (HL_SETTING(STACK_SAMPLING))
		return (struct hook_pair){ sampled_alloc, sampled_free };
	return hl_python_is_present() ? (struct hook_pair){ python_alloc, python_free }
	                              : (struct hook_pair){ profile_alloc, profile_free };
}

void (*hl_builtin_prepare_hook(struct hl_hooked_entry *entry))(void)
{
	const struct hl_entry_kind *kind = &entry->kind;

	/* Any block is aligned to 8 bytes. */
	entry->aligning_bits = kind->flags == 1       ? HL_JEMALLOC_ALIGNMENT & ~3
	                       : kind->alignment == 1 ? ~(uintptr_t)15
	                                              : 0;
	if (kind->role == HL_FREES && kind->block == 0)
		return (void (*)(void))pair_for(entry->allocator).free;
	if (kind->role == HL_ALLOCATES && kind->size == 0 && !kind->may_throw)
		return (void (*)(void))pair_for(entry->allocator).alloc;
	return (void (*)(void))hl_builtin_general_hook;
}
