#include "builtin/hooks.h"

#include "bind/detour.h"
#include "hooks/sampled.h"
#include "python/call.h"
#include "python/hooks/pools.h"

#include <string.h>

/* The hooks are jumped to with the entry's own arguments, and with their context as a seventh. */
#define PARAMETERS \
	uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, double context
#define ARGUMENTS a, b, c, d, e, f

enum { MOST_ARGUMENTS = 6, JEMALLOC_LOG_ALIGNMENT = 63 };

struct entry_call {
	const struct hl_hooked_entry *entry;
	uintptr_t arguments[MOST_ARGUMENTS];
	uintptr_t result;
};

static uintptr_t argument(const struct entry_call *call, int index, uintptr_t otherwise)
{
	return index == HL_NO_ARGUMENT ? otherwise : call->arguments[index];
}

static size_t requested_by(const struct entry_call *call)
{
	return argument(call, call->entry->kind.size, 0) * argument(call, call->entry->kind.count, 1);
}

static size_t alignment_of(const struct entry_call *call)
{
	const struct hl_entry_kind *kind = &call->entry->kind;

	return argument(call, kind->alignment,
	                (size_t)1 << (argument(call, kind->flags, 0) & JEMALLOC_LOG_ALIGNMENT));
}

/* tcmalloc says 0 until its constructor has run. */
HL_INLINE size_t usable_size(const struct hl_hooked_allocator *allocator, void *block, size_t requested,
                             size_t alignment)
{
	size_t size = allocator->sized.usable_size ? allocator->sized.usable_size(block) : 0;

	return HL_LIKELY(size) ? size : hl_family_round(allocator->family, requested, alignment);
}

/* The allocator behind malloc may call malloc by that name, so malloc's hooks must pass its calls on too. */
static uintptr_t enter(const struct hl_hooked_allocator *allocator)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	return hl_guard_set(allocator->sized.is_malloc ? HL_GUARD_UNCOUNTED : hl_tls.guard);
}

static void leave(const struct hl_hooked_allocator *allocator, uintptr_t guard)
{
	if (allocator->sized.is_malloc)
		hl_guard_restore(guard);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
}

HL_INLINE bool is_inner_call(void)
{
	return hl_tls.built_in_call == HL_BUILT_IN_INSIDE || hl_tls.guard == HL_GUARD_UNCOUNTED;
}

static void call_original(struct entry_call *call)
{
	const uintptr_t *with = call->arguments;

	call->result = call->entry->original(with[0], with[1], with[2], with[3], with[4], with[5]);
}

static void call_inside(struct entry_call *call)
{
	uintptr_t guard = enter(call->entry->allocator);

	call_original(call);
	leave(call->entry->allocator, guard);
}

static size_t usable_size_after(const struct entry_call *call, void *block, size_t requested)
{
	uintptr_t guard = enter(call->entry->allocator);
	size_t size = usable_size(call->entry->allocator, block, requested, alignment_of(call));

	leave(call->entry->allocator, guard);
	return size;
}

/* The thread's cell for the stack, in a process with Python. 0 where only the general path can tell. */
static HL_NOINLINE uint32_t python_cell(struct hl_thread *thread, const struct hl_hook_frame *hook)
{
	if (hl_tls.python.hook || !hl_python.has_own_binary || hl_tls.is_switched)
		return 0;
	const char *frame = hl_states_own_frame(&thread->stack, hook);
	return frame ? hl_cell_cache_find(thread, hook, frame, HL_DOMAIN_NONE)
	             : hl_cell_cache_find_for_worker(thread, hook);
}

static bool try_sampled_alloc(void *block, unsigned code, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, hook);
	size_t size = hl_size_codes.sizes[code];

	if (!thread)
		return false;
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block));
	if (!entry || *entry || !hl_sampled_begin_unpicked(thread, block, size, requested, hook)) {
		hl_guard_release(thread);
		return false;
	}
	thread->pooled_blocks++;
	*entry = hl_sized_entry(0, code);
	hl_fast_end(block, thread, hl_blocks_charge_cell(thread, thread->owner->totals, size, requested));
	return true;
}

static bool try_sampled_free(void *block)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, __builtin_dwarf_cfa());

	if (!thread)
		return false;
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block));
	size_t size = entry && !hl_sized_cell_in(*entry) ? hl_sized_size_in(*entry) : 0;
	if (!size || !hl_peak_try_update(thread)) {
		hl_guard_release(thread);
		return false;
	}
	*entry = 0;
	thread->pooled_blocks--;
	hl_fast_end(block, thread, hl_blocks_release_own(thread, thread->owner->totals, block, size));
	return true;
}

/* NULL unless there is no profile, and a block's size is all that counts. */
HL_INLINE struct hl_thread *counting_thread(const struct hl_hooked_allocator *allocator)
{
	uintptr_t guard = hl_tls.guard;
	unsigned plain = HL_LOAD(hl_current.paths) & (HL_PATH_PLAIN_COUNT | HL_PATH_PLAIN_PROFILE);

	return plain == HL_PATH_PLAIN_COUNT && !(guard & 1) && allocator->sized.usable_size
	               ? (struct hl_thread *)guard
	               : NULL;
}

/* For any new block, and for any process. */
static HL_NOINLINE void record_alloc(const struct hl_hooked_allocator *allocator, void *block, size_t size,
                                     size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = counting_thread(allocator);

	if (allocator->sized.is_malloc) {
		hl_event_alloc(block, requested, hook);
		return;
	}
	if (thread) {
		if (!hl_count_alloc(thread, HL_ROUND_UP(size, HL_SIZED_STEP)))
			hl_peak_exceeded(thread);
		return;
	}
	hl_python_hook_if_idle(hook);
	hl_python_note_malloc(requested);
	unsigned code = hl_sized_code_of(size);
	if (code && try_sampled_alloc(block, code, requested, hook))
		return;
	if (code && hl_python_is_present() && (thread = hl_call_begin_fast(HL_PATH_POOLS, hook)) &&
	    hl_sized_try_alloc(thread, python_cell(thread, hook), block, code, requested))
		return;
	hl_sized_alloc(&allocator->sized, block, size, requested, hook);
}

static HL_NOINLINE void record_free(const struct hl_hooked_allocator *allocator, void *block)
{
	struct hl_thread *thread = counting_thread(allocator);

	if (thread && !allocator->sized.is_malloc)
		hl_count_free(thread, HL_ROUND_UP(allocator->sized.usable_size(block), HL_SIZED_STEP));
	else if (allocator->sized.is_malloc || !try_sampled_free(block))
		hl_sized_free(&allocator->sized, block);
}

static HL_NOINLINE uint32_t walk_to_cell(struct hl_thread *thread, size_t requested,
                                         const struct hl_hook_frame *hook)
{
	return hl_blocks_walk_to_cell(thread, requested, hook, false);
}

/* The fast path of a profile without Python. `code` is that of the block's size, or 0. */
HL_INLINE bool try_alloc(void *block, unsigned code, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SIZED, hook);

	if (HL_UNLIKELY(!thread))
		return false;
	const struct hl_signature *known = hl_blocks_signature(thread, hook);
	uint32_t id = HL_LIKELY(known) ? known->value : walk_to_cell(thread, requested, hook);
	return hl_sized_try_alloc(thread, id, block, code, requested);
}

/* For a block whose usable size is not known yet. Returns the block. */
static HL_NOINLINE void *measure_and_record(struct hl_hooked_entry *entry, void *block, size_t requested,
                                            size_t alignment, const struct hl_hook_frame *hook)
{
	size_t size = usable_size(entry->allocator, block, requested, alignment);
	size_t steps = (requested + HL_SIZED_STEP - 1) / HL_SIZED_STEP;
	unsigned code = hl_sized_code_of(size);

	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	/* A block that the allocator picks for its own sampling can be far larger than its like. */
	if (alignment <= HL_SIZED_STEP && steps < sizeof entry->size_codes && size <= 2 * requested + 16)
		HL_STORE(entry->size_codes[steps], (uint8_t)code);
	if (!code || !try_alloc(block, code, requested, hook))
		record_alloc(entry->allocator, block, size, requested, hook);
	return block;
}

/* The hooks of the usual entries, whose first argument is the size or the block, and which cannot throw.
 * Their allocator is not the one behind malloc. */

HL_INLINE void *allocate(struct hl_hooked_entry *entry, size_t requested, uintptr_t second, uintptr_t third,
                         size_t alignment, const struct hl_hook_frame *hook)
{
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	void *block = ((void *(*)(size_t, uintptr_t, uintptr_t))(void (*)(void))entry->original)(
		requested, second, third);
	size_t steps = (requested + HL_SIZED_STEP - 1) / HL_SIZED_STEP;
	unsigned code = HL_LIKELY(alignment <= HL_SIZED_STEP && steps < sizeof entry->size_codes)
	                        ? HL_LOAD(entry->size_codes[steps])
	                        : 0;

	if (HL_UNLIKELY(block && !code))
		return measure_and_record(entry, block, requested, alignment, hook);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	if (HL_LIKELY(block) && HL_UNLIKELY(!try_alloc(block, code, requested, hook)))
		record_alloc(entry->allocator, block, hl_size_codes.sizes[code], requested, hook);
	return block;
}

#define ALLOC_HOOK(name, alignment) \
	static uintptr_t name(PARAMETERS) \
	{ \
		struct hl_hooked_entry *entry = (struct hl_hooked_entry *)hl_detour_context(context); \
		if (HL_UNLIKELY(hl_tls.built_in_call == HL_BUILT_IN_INSIDE)) \
			return entry->original(ARGUMENTS); \
		uintptr_t block = (uintptr_t)allocate(entry, a, b, c, alignment, HL_HOOK_FRAME); \
		HL_NO_TAIL_CALL(); \
		return block; \
	}

ALLOC_HOOK(on_plain_alloc, 1)
ALLOC_HOOK(on_flagged_alloc, (size_t)1 << (b & JEMALLOC_LOG_ALIGNMENT))
ALLOC_HOOK(on_aligned_alloc, b)

static uintptr_t on_plain_free(PARAMETERS)
{
	const struct hl_hooked_entry *entry = hl_detour_context(context);

	if (HL_UNLIKELY(hl_tls.built_in_call == HL_BUILT_IN_INSIDE || !a))
		return entry->original(ARGUMENTS);
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SIZED | HL_PATH_POOLS, __builtin_dwarf_cfa());
	if (HL_UNLIKELY(!thread || !hl_sized_try_free(thread, (void *)a)))
		record_free(entry->allocator, (void *)a);
	hl_tls.built_in_call = HL_BUILT_IN_INSIDE;
	((void (*)(uintptr_t, uintptr_t, uintptr_t))(void (*)(void))entry->original)(a, b, c);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	return 0;
}

/* The rest serves any entry. */

/* An exception must not leave the thread marked as inside. So an entry that may throw lets the entries that
 * it calls record the block, and records it only if none of them has. */
static bool call_throwing(struct entry_call *call)
{
	uint64_t before = hl_tls.thread ? hl_tls.thread->allocs : 0;

	hl_tls.built_in_call = HL_BUILT_IN_MAY_THROW;
	call_original(call);
	bool is_recorded =
		hl_tls.built_in_call != HL_BUILT_IN_MAY_THROW ||
		(call->entry->allocator->sized.is_malloc && hl_tls.thread && hl_tls.thread->allocs != before);
	hl_tls.built_in_call = HL_BUILT_IN_OUTSIDE;
	return !is_recorded;
}

static void allocate_any(struct entry_call *call, const struct hl_hook_frame *hook)
{
	const struct hl_hooked_allocator *allocator = call->entry->allocator;
	const struct hl_entry_kind *kind = &call->entry->kind;

	if (!kind->may_throw)
		call_inside(call);
	else if (!call_throwing(call))
		return;
	void *block = (void *)call->result;
	if (kind->result != HL_NO_ARGUMENT)
		block = (int)call->result == 0 ? *(void **)call->arguments[kind->result] : NULL;
	if (!block)
		return;
	size_t requested = kind->role == HL_COPIES_STRING ? strlen(block) + 1 : requested_by(call);
	size_t size = usable_size_after(call, block, requested);
	unsigned code = allocator->sized.is_malloc ? 0 : hl_sized_code_of(size);
	if (!code || !try_alloc(block, code, requested, hook))
		record_alloc(allocator, block, size, requested, hook);
}

static struct hl_resized call_resize(void *context)
{
	struct entry_call *call = context;
	const struct hl_entry_kind *kind = &call->entry->kind;
	size_t requested = requested_by(call);

	call_inside(call);
	if (kind->role == HL_RESIZES_IN_PLACE)
		return (struct hl_resized){ (void *)call->arguments[kind->block], .size = call->result };
	void *block = (void *)call->result;
	/* With a size of 0, NULL is no failure: the block is gone. */
	bool is_zero = !call->arguments[kind->size] || !argument(call, kind->count, 1);
	return (struct hl_resized){ block, block ? usable_size_after(call, block, requested) : 0,
		                    .keeps_old = !block && !is_zero && kind->role != HL_RESIZES_OR_FREES };
}

/* For mi_heap_visit_blocks, which gives a block's start. The program may have got an aligned address within.
 */
static bool free_visited(const void *heap, const void *area, char *start, size_t size, void *context)
{
	const struct hl_hooked_allocator *allocator = context;

	(void)heap;
	(void)area;
	if (start)
		hl_sized_free_within(&allocator->sized, start, size);
	return true;
}

static void destroy_heap(struct entry_call *call)
{
	const struct hl_hooked_allocator *allocator = call->entry->allocator;

	if (call->arguments[0] && allocator->visit_blocks)
		allocator->visit_blocks(call->arguments[0], true, (uintptr_t)free_visited,
		                        (uintptr_t)allocator, 0, 0);
	else if (call->arguments[0])
		hl_note_loss(HL_LOSS_UNSEEN);
	call_inside(call);
}

static uintptr_t on_any(PARAMETERS)
{
	struct entry_call call = { hl_detour_context(context), { ARGUMENTS }, 0 };
	const struct hl_entry_kind *kind = &call.entry->kind;
	const struct hl_hooked_allocator *allocator = call.entry->allocator;
	void *block = (void *)argument(&call, kind->block, 0);

	if (kind->role == HL_DESTROYS_HEAP) {
		destroy_heap(&call);
	} else if (kind->role == HL_FREES_IF_OWN &&
	           (allocator->sized.is_malloc || HL_LOAD(hl_current.mode) != HL_MODE_PROFILE)) {
		/* The allocator must not be asked about another's block. An inner entry may record it. */
		call_original(&call);
	} else if (kind->role == HL_FREES || kind->role == HL_FREES_IF_OWN) {
		if (block)
			record_free(allocator, block);
		call_inside(&call);
	} else if (block) {
		hl_python_note_malloc(requested_by(&call));
		hl_sized_resize(&allocator->sized, block, requested_by(&call), HL_HOOK_FRAME, call_resize,
		                &call);
	} else {
		allocate_any(&call, HL_HOOK_FRAME);
	}
	HL_NO_TAIL_CALL();
	return call.result;
}

/* Has no frame, since each malloc and free comes this way where the allocator is the one behind malloc. */
static uintptr_t on_any_unless_inner(PARAMETERS)
{
	const struct hl_hooked_entry *entry = hl_detour_context(context);

	return is_inner_call() ? entry->original(ARGUMENTS) : on_any(ARGUMENTS, context);
}

void (*hl_builtin_hook_for(const struct hl_hooked_entry *entry))(void)
{
	const struct hl_entry_kind *kind = &entry->kind;
	uintptr_t (*hook)(PARAMETERS) = on_any_unless_inner;

	if (entry->allocator->sized.is_malloc || kind->may_throw)
		return (void (*)(void))hook;
	if (kind->role == HL_FREES && kind->block == 0)
		hook = on_plain_free;
	else if (kind->role == HL_ALLOCATES && kind->size == 0)
		hook = kind->flags == 1       ? on_flagged_alloc
		       : kind->alignment == 1 ? on_aligned_alloc
		                              : on_plain_alloc;
	return (void (*)(void))hook;
}
