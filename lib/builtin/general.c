#include "builtin/general.h"

#include "bind/detour.h"
#include "builtin/record.h"
#include "python/call.h"

#include <string.h>

struct entry_call {
	const struct hl_hooked_entry *entry;
	const uintptr_t *arguments;
	struct hl_entry_result result;
};

static uintptr_t argument(const struct entry_call *call, int index, uintptr_t otherwise)
{
	return index == HL_NO_ARGUMENT ? otherwise : call->arguments[index];
}

static size_t requested_by(const struct entry_call *call)
{
	return argument(call, call->entry->kind.size, 0) * argument(call, call->entry->kind.count, 1);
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
	const struct hl_entry_kind *kind = &call->entry->kind;
	size_t size = hl_builtin_usable_size(call->entry, block, requested,
	                                     argument(call, kind->alignment, argument(call, kind->flags, 0)));

	leave(call->entry->allocator, guard);
	return size;
}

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

static void *block_at(uintptr_t place)
{
	return place ? *(void **)place : NULL;
}

static void *old_block_of(const struct entry_call *call)
{
	const struct hl_entry_kind *kind = &call->entry->kind;

	return kind->role == HL_RESIZES && kind->result != HL_NO_ARGUMENT
	               ? block_at(call->arguments[kind->result])
	               : (void *)argument(call, kind->block, 0);
}

static void *new_block_of(const struct entry_call *call)
{
	if (call->entry->kind.result == HL_NO_ARGUMENT)
		return (void *)call->result.first;
	return (int)call->result.first == 0 ? block_at(call->arguments[call->entry->kind.result]) : NULL;
}

static void allocate_any(struct entry_call *call, const struct hl_hook_frame *hook)
{
	const struct hl_hooked_allocator *allocator = call->entry->allocator;
	const struct hl_entry_kind *kind = &call->entry->kind;

	if (!kind->may_throw)
		call_inside(call);
	else if (!call_throwing(call))
		return;
	void *block = new_block_of(call);
	if (!block)
		return;
	size_t requested = kind->role == HL_COPIES_STRING ? strlen(block) + 1 : requested_by(call);
	if (allocator->sized.is_malloc)
		hl_event_alloc(block, requested, hook);
	else
		hl_builtin_record_alloc(allocator, block, usable_size_after(call, block, requested),
		                        requested, hook);
}

static struct hl_resized call_resize(void *context)
{
	struct entry_call *call = context;
	const struct hl_entry_kind *kind = &call->entry->kind;
	size_t requested = requested_by(call);

	call_inside(call);
	if (kind->role == HL_RESIZES_IN_PLACE)
		return (struct hl_resized){ (void *)call->arguments[kind->block],
			                    .size = call->result.first };
	void *block = new_block_of(call);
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

/* The allocator must not be asked for the size of another's block. The shadow table may be. */
static bool may_record_free(const struct hl_hooked_allocator *allocator, const void *block)
{
	if (allocator->is_own)
		return allocator->is_own(block);
	return !allocator->sized.is_malloc && HL_LOAD(hl_current.mode) == HL_MODE_PROFILE;
}

HL_INLINE bool is_inner_call(void)
{
	return hl_tls.built_in_call == HL_BUILT_IN_INSIDE || hl_tls.guard == HL_GUARD_UNCOUNTED;
}

struct hl_entry_result hl_builtin_call(const struct hl_hooked_entry *entry, const uintptr_t *arguments,
                                       const struct hl_hook_frame *hook)
{
	struct entry_call call = { entry, arguments, { 0 } };
	const struct hl_entry_kind *kind = &call.entry->kind;
	const struct hl_hooked_allocator *allocator = call.entry->allocator;
	void *block = old_block_of(&call);

	/* An inner entry may still record the free of a block that is not known to be the allocator's. */
	if (is_inner_call() || (kind->role == HL_FREES_IF_OWN && !may_record_free(allocator, block))) {
		call_original(&call);
	} else if (kind->role == HL_KEEPS_BOOKS) {
		call_inside(&call);
	} else if (kind->role == HL_DESTROYS_HEAP) {
		destroy_heap(&call);
	} else if (kind->role == HL_FREES || kind->role == HL_FREES_IF_OWN) {
		if (block)
			hl_builtin_record_free(allocator, block);
		call_inside(&call);
	} else if (block) {
		hl_python_note_malloc(requested_by(&call));
		hl_sized_resize(&allocator->sized, block, requested_by(&call), hook, call_resize, &call);
	} else {
		allocate_any(&call, hook);
	}
	return call.result;
}

static HL_NOINLINE struct hl_entry_result record_call(HL_ENTRY_PARAMETERS)
{
	return hl_builtin_call(hl_detour_context(context), (const uintptr_t[]){ HL_ENTRY_ARGUMENTS },
	                       HL_HOOK_FRAME);
}

/* Has no frame, since each malloc and free comes this way where the allocator is the one behind malloc. */
struct hl_entry_result hl_builtin_general_hook(HL_ENTRY_PARAMETERS)
{
	const struct hl_hooked_entry *entry = hl_detour_context(context);

	return is_inner_call() ? entry->original(HL_ENTRY_ARGUMENTS)
	                       : record_call(HL_ENTRY_ARGUMENTS, context);
}
