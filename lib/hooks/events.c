/* Each event is compiled twice: with `is_general` for the general path, and without it for the plain
 * paths. */
#include "hooks/events.h"

#include "hooks/charge.h"
#include "python/call.h"
#include "store/message.h"

struct hl_indirect_paths hl_indirect_paths = { hl_event_alloc, hl_event_free, hl_event_realloc };

HL_INLINE struct hl_live_block describe(void *address)
{
	return hl_block_of(address, hl_usable_size(address), hl_allocator.is_glibc);
}

HL_INLINE struct hl_live_block describe_new(void *address, size_t requested)
{
	return hl_block_of(address, hl_new_usable_size(address, requested), hl_allocator.is_glibc);
}

/* Without a profile, the shadow table holds only the blocks that are not counted. */
HL_INLINE uint32_t take_cell(const struct hl_hook_call *call, struct hl_live_block block, bool is_general)
{
	if (call->mode == HL_MODE_PROFILE)
		return hl_blocks_take(call->thread, block);
	return is_general && HL_ACQUIRE(hl_shadow_roots) ? hl_shadow_take(block.key) : 0;
}

struct hl_trace_event hl_call_trace_event(struct hl_live_block old, uint32_t old_cell,
                                          struct hl_live_block fresh, size_t requested, uint32_t node)
{
	if (old_cell == HL_SHADOW_IGNORED || (!old_cell && !HL_SETTING(STACK_SAMPLING)))
		old = HL_NO_BLOCK;
	if (!fresh.address || !hl_thread_records())
		return (struct hl_trace_event){ .call = old.address ? HL_TRACE_FREE : 0,
			                        .address = (uintptr_t)old.address,
			                        .usable_size = old.size };
	return (struct hl_trace_event){ .call = old.address ? HL_TRACE_REALLOC : HL_TRACE_MALLOC,
		                        .address = (uintptr_t)fresh.address,
		                        .size = requested,
		                        .usable_size = fresh.size,
		                        .old_address = (uintptr_t)old.address,
		                        .old_size = old.size,
		                        .node = node };
}

HL_NOINLINE void hl_call_trace(struct hl_thread *thread, struct hl_live_block old, uint32_t old_cell,
                               struct hl_live_block fresh, size_t requested, const struct hl_hook_frame *hook)
{
	uint32_t node = fresh.address && hl_thread_records() ? hl_trace_node(thread, hook) : 0;
	struct hl_trace_event event = hl_call_trace_event(old, old_cell, fresh, requested, node);

	if (event.call)
		hl_trace_add(thread, &event);
}

/* The trace's lock is held across the real call, or another thread's reuse of the address could come
 * first. */
static HL_NOINLINE void *realloc_traced(struct hl_thread *thread, struct hl_live_block old, uint32_t cell,
                                        size_t requested, const struct hl_hook_frame *hook)
{
	uint32_t node = hl_thread_records() ? hl_trace_node(thread, hook) : 0;
	bool has_begun = hl_trace_begin();
	void *moved = hl_real.realloc((void *)old.address, requested);

	if (has_begun) {
		struct hl_trace_event event = hl_call_trace_event(
			moved || !requested ? old : HL_NO_BLOCK, cell,
			moved ? describe_new(moved, requested) : HL_NO_BLOCK, requested, node);
		hl_trace_end(thread, &event);
	}
	return moved;
}

/* Even where the call is not recorded, the shadow table must hear of `freed`: it may be the loader's entry
 * of a library, or a block of libunwind's. */
HL_INLINE bool begin_general(struct hl_hook_call *call, void *freed, const void *frame)
{
	if (!hl_call_begin(call, frame)) {
		if (freed && hl_tls.is_in_libunwind && HL_ACQUIRE(hl_shadow_roots))
			hl_blocks_take(NULL, describe(freed));
		return false;
	}
	if (HL_LIKELY(HL_SETTING(C_MALLOC)))
		return true;
	if (freed && call->mode == HL_MODE_PROFILE)
		hl_blocks_take(NULL, describe(freed));
	hl_guard_restore(call->guard);
	return false;
}

static HL_NOINLINE void *alloc_in_general(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	hl_python_hook_if_idle(hook);
	hl_python_note_malloc(requested);
	if (begin_general(&call, NULL, hook)) {
		struct hl_live_block fresh = describe_new(block, requested);
		if (hl_call_is_traced(&call))
			hl_call_trace(call.thread, HL_NO_BLOCK, 0, fresh, requested, hook);
		hl_call_charge(&call, fresh, requested, hook, true);
		hl_guard_restore(call.guard);
		hl_say_any_notice();
	} else if (hl_tls.is_in_libunwind) {
		/* glibc frees libunwind's thread-local variables later, like any of the program's. */
		hl_blocks_ignore(describe_new(block, requested));
	}
	return block;
}

void *hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (!hl_call_begin_plain(&call, hook))
		return alloc_in_general(block, requested, hook);
	hl_call_charge(&call, describe_new(block, requested), requested, hook, false);
	hl_guard_restore(call.guard);
	return block;
}

HL_INLINE void record_free(const struct hl_hook_call *call, void *address, bool is_general)
{
	struct hl_live_block block = describe(address);
	uint32_t cell = take_cell(call, block, is_general);

	if (is_general && hl_call_is_traced(call))
		hl_call_trace(call->thread, block, cell, HL_NO_BLOCK, 0, NULL);
	hl_call_release(call, block, cell, is_general);
	hl_guard_restore(call->guard);
}

static HL_NOINLINE void free_in_general(void *address)
{
	struct hl_hook_call call;

	if (hl_tls.guard == HL_GUARD_OWN_FREE)
		hl_guard_restore(hl_tls.saved_guard);
	else if (begin_general(&call, address, __builtin_dwarf_cfa()))
		record_free(&call, address, true);
	hl_real.free(address);
}

void hl_event_free(void *address)
{
	struct hl_hook_call call;

	if (!hl_call_begin_plain(&call, __builtin_dwarf_cfa())) {
		free_in_general(address);
		return;
	}
	HL_OPAQUE(call.mode); /* or GCC spends an instruction on a second copy */
	record_free(&call, address, false);
	hl_real.free(address);
}

void hl_event_forget(void *address)
{
	struct hl_hook_call call;

	if (hl_call_begin_plain(&call, __builtin_dwarf_cfa()))
		record_free(&call, address, false);
	else if (begin_general(&call, address, __builtin_dwarf_cfa()))
		record_free(&call, address, true);
}

HL_INLINE void *resize(const struct hl_hook_call *call, void *address, size_t requested,
                       const struct hl_hook_frame *hook, bool is_general)
{
	struct hl_live_block old = describe(address);
	uint32_t cell = take_cell(call, old, is_general);
	void *moved = is_general && hl_call_is_traced(call)
	                      ? realloc_traced(call->thread, old, cell, requested, hook)
	                      : hl_real.realloc(address, requested);

	/* With a size of 0, NULL is no failure: the block is gone. */
	if (moved || !requested)
		hl_call_release(call, old, cell, is_general);
	else if (call->mode == HL_MODE_PROFILE || cell)
		hl_blocks_put_back(old, cell);
	if (moved) {
		struct hl_live_block block = describe_new(moved, requested);
		if (call->mode == HL_MODE_PROFILE && HL_SETTING(DISTR_REALLOC_JUMP) &&
		    (!is_general || (call->thread && hl_thread_records())))
			hl_reallocs_count(call->thread, old.size, block.size);
		hl_call_charge(call, block, requested, hook, is_general);
	}
	hl_guard_restore(call->guard);
	return moved;
}

static HL_NOINLINE void *realloc_in_general(void *address, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	hl_python_note_malloc(requested);
	return begin_general(&call, address, hook) ? resize(&call, address, requested, hook, true)
	                                           : hl_real.realloc(address, requested);
}

void *hl_event_realloc(void *address, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	return hl_call_begin_plain(&call, hook) ? resize(&call, address, requested, hook, false)
	                                        : realloc_in_general(address, requested, hook);
}
