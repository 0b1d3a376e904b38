/* Each kind of event is compiled twice. The plain copy is for a thread that is ready, with the usual
 * settings, and tests for no feature. The general copy can record anything. */
#include "hooks/events.h"

#include "base/allocator.h"
#include "base/settings.h"
#include "control/notices.h"
#include "hooks/call.h"
#include "hooks/python.h"
#include "hooks/sampled.h"
#include "store/chunks.h"
#include "track/histograms.h"
#include "track/pooled.h"
#include "track/sample_filter.h"
#include "track/sampling.h"
#include "track/trace.h"

struct hl_other_paths hl_other_paths = { hl_event_alloc, hl_event_free, hl_event_realloc };

HL_INLINE struct hl_live_block describe(void *block)
{
	return hl_block_of(block, hl_usable_size(block), hl_allocator.is_glibc);
}

/* So that its free is not counted either. */
static void ignore(struct hl_live_block block)
{
	uint32_t *entry = hl_shadow_make(block.key);

	if (HL_SETTING(STACK_SAMPLING))
		hl_sample_filter_add(block.address);
	if (entry)
		*entry = HL_SHADOW_IGNORED;
	else
		hl_note_loss(HL_LOSS_FREES);
}

HL_INLINE void charge(const struct hl_hook_call *call, struct hl_live_block block, size_t requested,
                      const struct hl_hook_frame *hook, bool is_general)
{
	if (is_general && !hl_thread_records()) {
		hl_note_flag(HL_FLAG_PARTIAL);
		ignore(block);
	} else if (call->mode != HL_MODE_PROFILE) {
		if (is_general && !call->thread)
			hl_count_shared_alloc(block.size);
		else if (!hl_count_alloc(call->thread, block.size))
			hl_peak_exceeded(call->thread);
	} else if (is_general && HL_SETTING(STACK_SAMPLING)) {
		hl_sampling_charge(call->thread, block, requested, hook);
		hl_sampled_install();
	} else if (is_general && !call->thread) {
		if (call->guard > HL_GUARD_LAST)
			hl_note_loss(HL_LOSS_BUSY);
		hl_blocks_charge_unrecorded(NULL, block, requested);
	} else {
		hl_blocks_charge(call->thread, block, requested, hook, is_general);
	}
}

HL_INLINE struct hl_live_block describe_new(void *address, size_t requested)
{
	return hl_block_of(address, hl_new_usable_size(address, requested), hl_allocator.is_glibc);
}

HL_INLINE uint32_t take(const struct hl_hook_call *call, struct hl_live_block block, bool is_general)
{
	if (call->mode == HL_MODE_PROFILE)
		return hl_blocks_take(call->thread, block);
	return is_general && HL_ACQUIRE(hl_shadow_roots) ? hl_shadow_take(block.key) : 0;
}

HL_INLINE void release(const struct hl_hook_call *call, struct hl_live_block block, uint32_t entry,
                       bool is_general)
{
	if (is_general && entry == HL_SHADOW_IGNORED)
		return;
	if (call->mode != HL_MODE_PROFILE) {
		if (is_general && !call->thread)
			hl_count_shared_free(block.size);
		else
			hl_count_free(call->thread, block.size);
	} else if (is_general && HL_SETTING(STACK_SAMPLING)) {
		hl_sampling_release(call->thread, block, entry);
	} else if (is_general && !call->thread) {
		hl_blocks_release_other(NULL, block.address, block.size, entry);
	} else {
		hl_blocks_release(call->thread, block, entry);
	}
}

HL_INLINE bool is_traced(const struct hl_hook_call *call)
{
	return HL_UNLIKELY(HL_SETTING(TRACE_ENABLED)) && call->mode == HL_MODE_PROFILE;
}

/* Whether the profile counts the free of a block that had this entry. */
static bool is_counted(uint32_t entry)
{
	return entry != HL_SHADOW_IGNORED && (entry || HL_SETTING(STACK_SAMPLING));
}

/* A block that has no address did not come or go, or is not counted. */
static struct hl_trace_event trace_event(struct hl_live_block old, struct hl_live_block fresh,
                                         size_t requested, uint32_t node)
{
	if (!fresh.address)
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

#define NO_BLOCK ((struct hl_live_block){ 0 })

static HL_NOINLINE void trace_alloc(struct hl_thread *thread, struct hl_live_block block, size_t requested,
                                    const struct hl_hook_frame *hook)
{
	struct hl_trace_event event = trace_event(NO_BLOCK, block, requested, hl_trace_node(thread, hook));

	hl_trace_add(thread, &event);
}

static HL_NOINLINE void trace_free(const struct hl_thread *thread, struct hl_live_block block)
{
	struct hl_trace_event event = trace_event(block, NO_BLOCK, 0, 0);

	hl_trace_add(thread, &event);
}

static HL_NOINLINE void *realloc_traced(struct hl_thread *thread, struct hl_live_block old, uint32_t entry,
                                        size_t requested, const struct hl_hook_frame *hook)
{
	uint32_t node = hl_thread_records() ? hl_trace_node(thread, hook) : 0;
	bool has_begun = hl_trace_begin();
	void *moved = hl_real.realloc((void *)old.address, requested);

	if (has_begun) {
		struct hl_trace_event event =
			trace_event((moved || !requested) && is_counted(entry) ? old : NO_BLOCK,
		                    moved && hl_thread_records() ? describe_new(moved, requested) : NO_BLOCK,
		                    requested, node);
		hl_trace_end(thread, &event);
	}
	return moved;
}

/* Without c:malloc the shadow table still hears of the loader's frees. */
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

	hl_python_attend(hook);
	hl_python_note_malloc(requested);
	if (begin_general(&call, NULL, hook)) {
		struct hl_live_block fresh = describe_new(block, requested);
		if (is_traced(&call) && hl_thread_records())
			trace_alloc(call.thread, fresh, requested, hook);
		charge(&call, fresh, requested, hook, true);
		hl_guard_restore(call.guard);
		hl_say_any_notice();
	} else if (hl_tls.is_in_libunwind) {
		/* glibc frees libunwind's thread-local variables later, like any of the program's. */
		ignore(describe_new(block, requested));
	}
	return block;
}

void *hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (!hl_call_begin_plain(&call, hook))
		return alloc_in_general(block, requested, hook);
	charge(&call, describe_new(block, requested), requested, hook, false);
	hl_guard_restore(call.guard);
	return block;
}

HL_INLINE void record_free(const struct hl_hook_call *call, void *address, bool is_general)
{
	struct hl_live_block block = describe(address);
	uint32_t entry = take(call, block, is_general);

	if (is_general && is_traced(call) && is_counted(entry))
		trace_free(call->thread, block);
	release(call, block, entry, is_general);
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
	record_free(&call, address, false);
	hl_real.free(address);
}

HL_INLINE void *resize(const struct hl_hook_call *call, void *address, size_t requested,
                       const struct hl_hook_frame *hook, bool is_general)
{
	struct hl_live_block old = describe(address);
	uint32_t entry = take(call, old, is_general);
	void *moved = is_general && is_traced(call)
	                      ? realloc_traced(call->thread, old, entry, requested, hook)
	                      : hl_real.realloc(address, requested);

	/* With a size of 0, NULL is no failure: the block is gone. */
	if (moved || !requested)
		release(call, old, entry, is_general);
	else if (call->mode == HL_MODE_PROFILE || entry)
		hl_blocks_put_back(old, entry);
	if (moved) {
		struct hl_live_block block = describe_new(moved, requested);
		if (call->mode == HL_MODE_PROFILE && HL_SETTING(DISTR_REALLOC_JUMP) &&
		    (!is_general || (call->thread && hl_thread_records())))
			hl_reallocs_count(call->thread, old.size, block.size);
		charge(call, block, requested, hook, is_general);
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

/* A pooled block, and its cell. */
struct taken {
	struct hl_live_block block;
	uint32_t cell;
};

static void count_pooled(const struct hl_hook_call *call, uint32_t cell, int64_t change)
{
	if (cell != HL_SHADOW_IGNORED)
		HL_ATOMIC_ADD((call->thread ? call->thread : &hl_shared_thread)->pooled_blocks, change);
}

/* The block has no address if there was no entry. */
static struct taken take_pooled(const struct hl_hook_call *call, const void *address, uint32_t *entry)
{
	if (!entry || !*entry)
		return (struct taken){ NO_BLOCK, HL_SHADOW_IGNORED };
	struct taken taken = { { .address = address, .size = hl_pooled_size_in(*entry) },
		               hl_pooled_cell_in(*entry) };
	*entry = 0;
	count_pooled(call, taken.cell, -1);
	return taken;
}

static void lose_pooled(void)
{
	hl_note_loss(HL_LOSS_MEMORY);
	hl_note_loss(HL_LOSS_UNSEEN);
}

static void charge_pooled(const struct hl_hook_call *call, struct hl_live_block block, size_t requested,
                          const struct hl_hook_frame *hook)
{
	/* It was freed while Python, starting anew, had dropped the hooks. */
	struct taken stale = take_pooled(call, block.address, hl_shadow_find(block.key));

	release(call, stale.block, stale.cell, true);
	charge(call, block, requested, hook, true);

	/* Either of those may have swept an empty leaf away. */
	uint32_t *entry = hl_shadow_find(block.key);
	if (HL_UNLIKELY(!entry) && !(entry = hl_shadow_add(block.key))) {
		lose_pooled();
		return;
	}
	count_pooled(call, *entry, 1);
	*entry = hl_pooled_entry(*entry, block.size);
}

/* Python shrinks a block in place, unless that saves much. */
static struct hl_live_block describe_pooled(void *address, size_t requested, struct hl_live_block old)
{
	size_t size = hl_pooled_size(requested);

	if (address == old.address)
		size = HL_MAX(size, old.size);
	struct hl_live_block block = { address, size, hl_pooled_key(address, size) };
	if (!address || hl_shadow_find(block.key) || hl_shadow_add(block.key))
		return address ? block : NO_BLOCK;
	lose_pooled();
	return NO_BLOCK;
}

void hl_event_pooled(void *old, void *address, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (!hl_call_begin(&call, hook))
		return;
	if (call.mode == HL_MODE_PROFILE) {
		struct taken taken = take_pooled(&call, old, old ? hl_pooled_find(old) : NULL);
		struct hl_live_block fresh = describe_pooled(address, requested, taken.block);
		if (is_traced(&call)) {
			bool is_new = fresh.address && hl_thread_records();
			struct hl_trace_event event = trace_event(
				is_counted(taken.cell) ? taken.block : NO_BLOCK, is_new ? fresh : NO_BLOCK,
				requested, is_new ? hl_trace_node(call.thread, hook) : 0);
			hl_trace_add(call.thread, &event);
		}
		release(&call, taken.block, taken.cell, true);
		if (taken.block.address && requested && HL_SETTING(DISTR_REALLOC_JUMP) && call.thread &&
		    hl_thread_records())
			hl_reallocs_count(call.thread, taken.block.size,
			                  fresh.address ? fresh.size : requested);
		if (fresh.address)
			charge_pooled(&call, fresh, requested, hook);
		if (HL_LOAD(hl_python.has_met_jit))
			hl_note_flag(HL_FLAG_PYTHON_JIT);
	}
	hl_guard_restore(call.guard);
}
