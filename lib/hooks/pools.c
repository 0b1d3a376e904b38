/* The pool functions of heapline.h, and those that heaptrack's heaptrack_api.h looks for. */
#define HEAPLINE_BUILDING
#include "heapline.h"

#include "base/clock.h"
#include "hooks/call.h"
#include "python/stack.h"
#include "store/chunks.h"
#include "store/message.h"
#include "track/pools/pools.h"
#include "track/time/timeline.h"

HL_EXPORT void heaptrack_malloc(void *block, size_t size);
HL_EXPORT void heaptrack_realloc(void *old, size_t size, void *block);
HL_EXPORT void heaptrack_free(void *block);

/* The most calls between two looks at the clock. */
enum { MOST_CALLS_PER_TICK = 1024 };

/* A program may use nothing but its pools for long, and moments must be taken all the same. The heap's
 * countdown cannot serve, since the bytes that the heap has allocated are worked out from it. */
static HL_NOINLINE void tick(struct hl_thread *thread)
{
	uint64_t now_ns = hl_clock_ns();
	bool is_idle = now_ns - thread->pools.tick_ns > HL_TICK_IDLE_NS;

	thread->pools.allowance = is_idle ? 0 : HL_MIN(2 * thread->pools.allowance + 1, MOST_CALLS_PER_TICK);
	thread->pools.countdown = thread->pools.allowance;
	thread->pools.tick_ns = now_ns;
	hl_timeline_before_change(thread);
	hl_say_any_notice();
}

HL_INLINE bool begin(struct hl_hook_call *call, const void *frame, bool is_large)
{
	if (HL_LOAD(hl_current.mode) == HL_MODE_COUNT || !hl_call_begin(call, frame))
		return false;
	if (HL_UNLIKELY(call->mode != HL_MODE_PROFILE || !HL_SETTING(C_POOLS))) {
		hl_guard_restore(call->guard);
		return false;
	}
	if (call->thread && HL_UNLIKELY(--call->thread->pools.countdown < 0 || is_large))
		tick(call->thread);
	return true;
}

/* A signature's value is a node here, so its key has a context that no tag has. */
HL_INLINE uint32_t take_stack(struct hl_stack *stack, const struct hl_hook_frame *hook, size_t size)
{
	const void *context = HL_HEAPTRACK_POOL;
	bool is_plain = hl_path_is_open(HL_PATH_PLAIN_PROFILE), is_whole;
	const struct hl_signature *known =
		is_plain ? hl_signatures_find(&stack->signatures, hl_stack_key(stack, hook, context), hook)
			 : NULL;

	if (HL_LIKELY(known))
		return known->value;
	struct hl_level *level = is_plain ? hl_stack_capture(stack, hook) : hl_capture(stack, hook);
	if (!level)
		return 0;
	uint32_t node = hl_pools_node_of(level, size, &is_whole);
	if (is_plain && is_whole)
		hl_stack_offer(stack, hook, context, node);
	return node;
}

static HL_NOINLINE void record_block(const void *pool, const void *block, size_t size,
                                     const struct hl_hook_frame *hook)
{
	struct hl_pool_change change = { HL_POOL_ALLOC, .pool = pool, .block = block, .size = size };
	struct hl_hook_call call;

	if (!block || !begin(&call, hook, size >= HL_TICK_BYTES))
		return;
	if (HL_UNLIKELY(!hl_thread_records())) {
		/* The new block is not recorded, but what it replaces is gone all the same. */
		hl_note_flag(HL_FLAG_PARTIAL);
		change.call = HL_POOL_FREE;
	} else if (HL_LIKELY(call.thread)) {
		change.node = take_stack(&call.thread->stack, hook, size);
	}
	hl_pools_submit(&change);
	hl_guard_restore(call.guard);
}

HL_INLINE void record_release(struct hl_pool_change change)
{
	struct hl_hook_call call;

	if (!begin(&call, __builtin_dwarf_cfa(), false))
		return;
	hl_pools_submit(&change);
	hl_guard_restore(call.guard);
}

static void record_free(const void *pool, const void *block)
{
	if (block)
		record_release((struct hl_pool_change){ HL_POOL_FREE, .pool = pool, .block = block });
}

HL_EXPORT void heapline_pool_alloc(const void *pool, const void *block, size_t size)
{
	record_block(pool, block, size, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
}

HL_EXPORT void heapline_pool_free(const void *pool, const void *block)
{
	record_free(pool, block);
}

HL_EXPORT void heapline_pool_reset(const void *pool)
{
	record_release((struct hl_pool_change){ HL_POOL_RESET, .pool = pool });
}

HL_EXPORT void heapline_pool_name(const void *pool, const char *name)
{
	struct hl_hook_call call;

	if (!begin(&call, __builtin_dwarf_cfa(), false))
		return;
	struct hl_pool_change change = { HL_POOL_NAME, .pool = pool, .group = hl_pool_group_named(name) };
	if (change.group)
		hl_pools_submit(&change);
	else
		hl_note_flag(HL_FLAG_POOLS_LOST);
	hl_guard_restore(call.guard);
}

void heaptrack_malloc(void *block, size_t size)
{
	record_block(HL_HEAPTRACK_POOL, block, size, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
}

/* As in heaptrack, a NULL result is a failure, which leaves the old block live. */
void heaptrack_realloc(void *old, size_t size, void *block)
{
	if (block)
		record_free(HL_HEAPTRACK_POOL, old);
	record_block(HL_HEAPTRACK_POOL, block, size, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
}

void heaptrack_free(void *block)
{
	record_free(HL_HEAPTRACK_POOL, block);
}
