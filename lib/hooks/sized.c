#include "hooks/sized.h"

#include "hooks/charge.h"
#include "hooks/lent.h"
#include "store/message.h"

/* A block that has left the shadow table, and is still charged to its cell. */
struct taken_block {
	struct hl_live_block block; /* HL_NO_BLOCK if it is unknown */
	uint32_t cell;
	bool is_watched;
};

static bool uses_entries(const struct hl_sized_allocator *allocator, const struct hl_hook_call *call)
{
	return !allocator->is_malloc && (call->mode == HL_MODE_PROFILE || !allocator->usable_size);
}

static struct hl_live_block describe(const struct hl_sized_allocator *allocator, void *address, size_t size)
{
	if (allocator->is_malloc)
		return hl_block_of(address, size, false);
	return (struct hl_live_block){ address, HL_ROUND_UP(HL_MAX(size, 1), HL_SIZED_STEP),
		                       hl_sized_key(address) };
}

static struct taken_block take_by_asking(const struct hl_sized_allocator *allocator,
                                         const struct hl_hook_call *call, void *address)
{
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);
	struct taken_block old = { .block = describe(allocator, address, allocator->usable_size(address)) };

	hl_guard_restore(guard);
	if (call->mode == HL_MODE_PROFILE)
		old.cell = hl_blocks_take(call->thread, old.block);
	else if (HL_ACQUIRE(hl_shadow_roots))
		old.cell = hl_shadow_take(old.block.key);
	return old;
}

static struct taken_block take_from_entries(const struct hl_hook_call *call, void *address)
{
	struct hl_sized_block held = hl_sized_take(address);
	struct taken_block old = { { address, held.size, hl_sized_key(address) },
		                   held.cell,
		                   held.is_watched };

	if (!held.size)
		return (struct taken_block){ HL_NO_BLOCK, HL_SHADOW_IGNORED, false };
	hl_call_count_pooled(call, old.cell, -1);
	if (call->mode == HL_MODE_PROFILE)
		hl_blocks_note_leaving(call->thread, old.block);
	return old;
}

/* An allocator may free through an entry what it made for itself, such as a thread's state. Beyond that, some
 * of its allocations have no hook. */
static HL_COLD void note_unknown(void)
{
	enum { STEP = 1024, ALLOCS_PER_TOLERATED = 4 };
	static uint64_t count;
	uint64_t unknown = HL_ATOMIC_ADD(count, 1);

	if (unknown % STEP == 0 && unknown > hl_threads_sum().allocs / ALLOCS_PER_TOLERATED)
		hl_note_loss(HL_LOSS_UNSEEN);
}

static struct taken_block take(const struct hl_sized_allocator *allocator, const struct hl_hook_call *call,
                               void *address)
{
	if (!uses_entries(allocator, call))
		return take_by_asking(allocator, call, address);
	struct taken_block old = take_from_entries(call, address);
	if (!old.block.address)
		note_unknown();
	return old;
}

static void release(const struct hl_hook_call *call, struct taken_block old)
{
	if (old.is_watched)
		hl_blocks_unwatch(old.block.address, 0);
	hl_call_release(call, old.block, old.cell, true);
}

static void put(const struct hl_hook_call *call, struct taken_block held)
{
	if (hl_sized_put(held.block.address,
	                 (struct hl_sized_block){ held.block.size, held.cell, held.is_watched }))
		hl_call_count_pooled(call, held.cell, 1);
	else
		hl_note_loss(HL_LOSS_FREES);
}

/* Undoes take, for a realloc that failed. */
static void put_back(const struct hl_sized_allocator *allocator, const struct hl_hook_call *call,
                     struct taken_block old)
{
	if (!uses_entries(allocator, call)) {
		if (call->mode == HL_MODE_PROFILE)
			hl_blocks_put_back(old.block, old.cell);
		else if (old.cell)
			hl_blocks_ignore(old.block);
	} else if (old.block.address) {
		put(call, old);
		if (call->mode == HL_MODE_PROFILE && old.block.size >= HL_SHADOW_LARGE)
			hl_regions_add_block(old.block.address, old.block.size, false);
	}
}

static void charge(const struct hl_sized_allocator *allocator, const struct hl_hook_call *call,
                   struct hl_live_block block, size_t requested, const struct hl_hook_frame *hook)
{
	if (!uses_entries(allocator, call)) {
		hl_call_charge(call, block, requested, hook, true);
		return;
	}
	/* An entry is left over if its block was freed in a way that has no hook. */
	struct taken_block stale = take_from_entries(call, (void *)block.address);
	if (stale.block.address) {
		hl_blocks_note_unseen();
		release(call, stale);
	}
	if (!hl_sized_reserve(block.address, block.size)) {
		hl_note_loss(HL_LOSS_MEMORY);
		hl_note_loss(HL_LOSS_UNSEEN);
		return;
	}
	if (call->mode == HL_MODE_PROFILE)
		hl_lent_note_block(block.address, block.size);
	/* That leaves a bare cell in the entry, as for a block of malloc's. */
	hl_call_charge(call, block, requested, hook, true);
	put(call, (struct taken_block){ block, hl_shadow_take(block.key), false });
}

void hl_sized_alloc(const struct hl_sized_allocator *allocator, void *block, size_t size, size_t requested,
                    const struct hl_hook_frame *hook)
{
	struct hl_live_block fresh = describe(allocator, block, size);
	struct hl_hook_call call;

	if (!hl_call_begin(&call, hook))
		return;
	if (hl_call_is_traced(&call))
		hl_call_trace(call.thread, HL_NO_BLOCK, 0, fresh, requested, hook);
	charge(allocator, &call, fresh, requested, hook);
	hl_guard_restore(call.guard);
	hl_say_any_notice();
}

void hl_sized_free(const struct hl_sized_allocator *allocator, void *block)
{
	struct hl_hook_call call;

	if (hl_tls.guard == HL_GUARD_OWN_FREE) {
		hl_guard_restore(hl_tls.saved_guard);
		return;
	}
	if (!hl_call_begin(&call, __builtin_dwarf_cfa()))
		return;
	struct taken_block old = take(allocator, &call, block);
	if (hl_call_is_traced(&call))
		hl_call_trace(call.thread, old.block, old.cell, HL_NO_BLOCK, 0, NULL);
	release(&call, old);
	hl_guard_restore(call.guard);
}

void hl_sized_free_within(const struct hl_sized_allocator *allocator, char *start, size_t size)
{
	for (size_t alignment = HL_SIZED_STEP; HL_ACQUIRE(hl_shadow_roots) && alignment < size;
	     alignment *= 2) {
		char *block = (char *)HL_ROUND_UP((uintptr_t)start, alignment);
		const uint32_t *entry =
			block < start + size
				? hl_shadow_find(
					  describe(allocator, block, (size_t)(start + size - block)).key)
				: NULL;
		if (entry && *entry) {
			hl_sized_free(allocator, block);
			return;
		}
	}
	hl_sized_free(allocator, start);
}

void *hl_sized_resize(const struct hl_sized_allocator *allocator, void *address, size_t requested,
                      const struct hl_hook_frame *hook, struct hl_resized (*resize)(void *context),
                      void *context)
{
	struct hl_hook_call call;

	if (!hl_call_begin(&call, hook))
		return resize(context).block;
	struct taken_block old = take(allocator, &call, address);
	bool is_traced = hl_call_is_traced(&call), records = hl_thread_records();
	uint32_t node = is_traced && records ? hl_trace_node(call.thread, hook) : 0;

	/* The trace's lock is held across the real call, or another thread's reuse of the address could come
	 * first. */
	is_traced = is_traced && hl_trace_begin();
	struct hl_resized result = resize(context);
	if (result.keeps_size)
		result.size = HL_MAX(result.size, old.block.size);
	struct hl_live_block fresh =
		result.block ? describe(allocator, result.block, result.size) : HL_NO_BLOCK;
	if (is_traced) {
		struct hl_trace_event event = hl_call_trace_event(result.keeps_old ? HL_NO_BLOCK : old.block,
		                                                  old.cell, fresh, requested, node);
		hl_trace_end(call.thread, &event);
	}
	if (result.keeps_old)
		put_back(allocator, &call, old);
	else
		release(&call, old);
	if (fresh.address) {
		if (old.block.address && call.mode == HL_MODE_PROFILE && HL_SETTING(DISTR_REALLOC_JUMP) &&
		    call.thread && records)
			hl_reallocs_count(call.thread, old.block.size, fresh.size);
		charge(allocator, &call, fresh, requested, hook);
	}
	hl_guard_restore(call.guard);
	return result.block;
}
