#include "python/hooks/pools.h"

#include "hooks/charge.h"
#include "python/call.h"

typedef void free_function(void *context, void *block);

struct pooled_block {
	struct hl_live_block block;
	uint32_t cell;
};

/* Empties the entry, which may be NULL, and returns what it held. */
HL_INLINE struct pooled_block take(const struct hl_hook_call *call, const void *address, uint32_t *entry)
{
	if (!entry || !*entry)
		return (struct pooled_block){ HL_NO_BLOCK, HL_SHADOW_IGNORED };
	struct pooled_block old = { { .address = address, .size = hl_pooled_size_in(*entry) },
		                    hl_pooled_cell_in(*entry) };
	*entry = 0;
	hl_call_count_pooled(call, old.cell, -1);
	return old;
}

/* NULL for lack of memory. */
HL_INLINE uint32_t *make_entry(uint64_t key)
{
	uint32_t *entry = hl_shadow_find(key);

	if (HL_UNLIKELY(!entry) && !(entry = hl_shadow_add(key))) {
		hl_note_loss(HL_LOSS_MEMORY);
		hl_note_loss(HL_LOSS_UNSEEN);
	}
	return entry;
}

static void charge(const struct hl_hook_call *call, struct hl_live_block block, size_t requested,
                   const struct hl_hook_frame *hook)
{
	/* An entry is left over if its block was freed while Python, starting anew, had dropped the hooks. */
	struct pooled_block stale = take(call, block.address, hl_shadow_find(block.key));

	hl_call_release(call, stale.block, stale.cell, true);
	hl_call_charge(call, block, requested, hook, true);

	/* The slow work of either call may have swept the entry's leaf away. */
	uint32_t *entry = make_entry(block.key);
	if (entry) {
		hl_call_count_pooled(call, *entry, 1);
		*entry = hl_pooled_entry(*entry, block.size);
	}
}

/* Python shrinks a block in place, unless moving it saves much. The block then keeps its size. */
static struct hl_live_block describe(void *address, size_t requested, struct hl_live_block old)
{
	size_t size = HL_MAX(hl_pooled_size(requested), address == old.address ? old.size : 0);
	struct hl_live_block block = { address, size, hl_pooled_key(address, size) };

	return address && make_entry(block.key) ? block : HL_NO_BLOCK;
}

void hl_pooled_event(void *old_address, void *address, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (!hl_call_begin(&call, hook))
		return;
	if (call.mode == HL_MODE_PROFILE) {
		struct pooled_block old =
			take(&call, old_address, old_address ? hl_pooled_find(old_address) : NULL);
		struct hl_live_block fresh = describe(address, requested, old.block);
		if (hl_call_is_traced(&call))
			hl_call_trace(call.thread, old.block, old.cell, fresh, requested, hook);
		hl_call_release(&call, old.block, old.cell, true);
		if (old.block.address && requested && HL_SETTING(DISTR_REALLOC_JUMP) && call.thread &&
		    hl_thread_records())
			hl_reallocs_count(call.thread, old.block.size,
			                  fresh.address ? fresh.size : requested);
		if (fresh.address)
			charge(&call, fresh, requested, hook);
		if (HL_LOAD(hl_python.has_met_jit))
			hl_note_flag(HL_FLAG_PYTHON_JIT);
	}
	hl_guard_restore(call.guard);
}

void hl_pooled_alloc_otherwise(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, hook);
	size_t size = hl_pooled_size(requested);
	uint32_t *entry = thread ? hl_shadow_find(hl_pooled_key(block, size)) : NULL;

	if (entry && !*entry && hl_sampled_begin_unpicked(thread, block, size, requested, hook)) {
		thread->pooled_blocks++;
		*entry = hl_pooled_entry(0, size);
		hl_fast_end(block, thread,
		            hl_blocks_charge_cell(thread, thread->owner->totals, size, requested));
		return;
	}
	if (thread)
		hl_guard_release(thread);
	hl_tls.python.source = HL_BLOCK_POOLED;
	hl_pooled_event(NULL, block, requested, hook);
}

static HL_NOINLINE void free_after_slow_work(void *context, void *block, free_function *pythons_free,
                                             struct hl_thread *thread)
{
	pythons_free(context, hl_fast_end_with_slow_work(block, thread));
}

/* Ends a fast path that has begun an update. */
HL_INLINE void free_fast(void *context, void *block, free_function *pythons_free, struct hl_thread *thread,
                         uint32_t *entry, size_t size, struct hl_cell *cell)
{
	*entry = 0;
	thread->pooled_blocks--;
	if (HL_LIKELY(hl_blocks_release_own(thread, cell, block, size)))
		pythons_free(context, hl_fast_end(block, thread, true));
	else
		free_after_slow_work(context, block, pythons_free, thread);
}

static HL_NOINLINE void free_in_general(void *context, void *block, free_function *pythons_free,
                                        struct hl_thread *thread)
{
	if (thread)
		hl_guard_release(thread);
	hl_pooled_event(block, NULL, 0, __builtin_dwarf_cfa());
	pythons_free(context, block);
}

static HL_NOINLINE void free_if_sampled(void *context, void *block, free_function *pythons_free,
                                        uint32_t *entry)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED_POOLS, __builtin_dwarf_cfa());
	uint32_t held = *entry;

	if (HL_LIKELY(thread && !hl_pooled_cell_in(held) && hl_peak_try_update(thread)))
		free_fast(context, block, pythons_free, thread, entry, hl_pooled_size_in(held),
		          thread->owner->totals);
	else
		free_in_general(context, block, pythons_free, thread);
}

void hl_pooled_free(void *context, void *block, free_function *pythons_free)
{
	uint32_t *entry = hl_pooled_find(block);

	if (!entry) {
		pythons_free(context, block);
		return;
	}
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_POOLS, __builtin_dwarf_cfa());
	uint32_t held = *entry, id = hl_pooled_cell_in(held);
	if (HL_UNLIKELY(!thread))
		free_if_sampled(context, block, pythons_free, entry);
	else if (HL_LIKELY(hl_cells_group(id)->owner == thread->owner && hl_peak_try_update(thread)))
		free_fast(context, block, pythons_free, thread, entry, hl_pooled_size_in(held),
		          hl_cells_at(id));
	else
		free_in_general(context, block, pythons_free, thread);
}

/* The cell for a call of malloc, or 0 where only the general path can tell. */
HL_INLINE uint32_t cell_of_malloc(struct hl_thread *thread, size_t requested,
                                  const struct hl_hook_frame *hook)
{
	const struct hl_python_call *call = &hl_tls.python;
	enum hl_domain domain = HL_DOMAIN_NONE;

	hl_python_note_malloc(requested);
	if (call->hook ? call->source != HL_BLOCK_MALLOCED : !hl_python.has_own_binary)
		return 0;
	if (call->hook) {
		hook = call->hook;
		domain = call->domain;
	}
	const char *frame = hl_states_own_frame(&thread->stack, hook);
	if (HL_UNLIKELY(!frame))
		return call->hook ? 0 : hl_cell_cache_find_for_worker(thread, hook);
	return hl_cell_cache_find(thread, hook, frame, domain);
}

static void *alloc_with_python(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread =
		HL_LIKELY(!hl_tls.is_switched) ? hl_call_begin_fast(HL_PATH_PYTHON, hook) : NULL;

	if (HL_UNLIKELY(!thread))
		return hl_event_alloc(block, requested, hook);
	uint32_t id = cell_of_malloc(thread, requested, hook);
	struct hl_fast_slots slots;
	if (HL_LIKELY(id && hl_fast_find_slots(thread, block, requested, &slots) &&
	              hl_peak_try_update(thread)))
		return hl_fast_charge(block, requested, thread, slots, id);
	return hl_fast_decline_alloc(block, requested, hook, thread);
}

static void free_with_python(void *block)
{
	uintptr_t guard = hl_tls.guard;

	if (HL_LIKELY(!(guard & 1) && hl_path_is_open(HL_PATH_PYTHON)))
		hl_fast_profile_free(block, (struct hl_thread *)guard);
	else
		hl_event_free(block);
}

void hl_pooled_install(void)
{
	if (hl_path_is_open(HL_PATH_PYTHON)) {
		HL_STORE(hl_indirect_paths.alloc, alloc_with_python);
		HL_STORE(hl_indirect_paths.free, free_with_python);
	}
}
