#include "track/pages/looks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/tls.h"
#include "python/stack.h"
#include "unwind/object.h"

enum {
	MANY_CALLS = 64,
	SCANS_PER_SAMPLE = 16, /* more growth than for so many scans is too much to charge to a sample */
	MOST_LOOKS_SINCE_ALLOCATION = 8,
	TICKS_PER_CHECK = 8,
};

/* What a thread remembers of its earlier looks. */
struct hl_looks {
	int tid;
	bool is_busy;
	uint64_t faults;                  /* at the last look */
	uint64_t claimed_faults;          /* those whose pages have an owner */
	uint64_t claim_scan;              /* hl_pages.scans at the last claim */
	uint64_t slow_work_ns;            /* on the coarse clock */
	unsigned ticks_to_check;          /* for growth, in slow work; 0 after a check in vain */
	struct hl_saved_stack stacks[2];  /* of the last two looks that took one */
	unsigned last;                    /* the index of the later one */
	uint32_t base_count;              /* how many frames all its looks have in common */
	struct hl_saved_stack allocation; /* no stack if it was a mapping */
	bool has_allocated;               /* since the last claim, or in that look */
	unsigned looks_since_allocation;
	uint32_t frames[];
};

static struct hl_looks *looks_of(struct hl_thread *thread)
{
	struct hl_looks *looks = thread->looks;

	if (looks && looks->tid == thread->tid)
		return looks;
	size_t room = hl_saved_stack_room();
	if (!looks && !(looks = hl_memory_take(sizeof *looks + 3 * room * sizeof *looks->frames)))
		return NULL;
	*looks = (struct hl_looks){ .tid = thread->tid,
		                    .stacks = { { .frames = looks->frames },
		                                { .frames = looks->frames + room } },
		                    .claim_scan = HL_LOAD(hl_pages.scans),
		                    .base_count = UINT32_MAX,
		                    .allocation.frames = looks->frames + 2 * room };
	return thread->looks = looks;
}

/* Returns how many frames the stack has in common with the one before, or 0 if they tell nothing. */
static uint32_t take_stack(struct hl_thread *thread, const struct hl_hook_frame *hook)
{
	struct hl_looks *looks = thread->looks;
	const struct hl_saved_stack *before = &looks->stacks[looks->last];
	struct hl_saved_stack *now = &looks->stacks[looks->last ^= 1];
	const struct hl_hook_frame *python_hook = hl_tls.python.hook;

	/* The pages are not the block's that Python's allocator may be providing, so its domain is left out.
	 */
	hl_tls.python.hook = NULL;
	hl_saved_stack_set(now, hl_capture(&thread->stack, python_hook ? python_hook : hook));
	hl_tls.python.hook = python_hook;
	uint32_t common = hl_saved_stack_common(before, now);
	if (common)
		looks->base_count = HL_MIN(looks->base_count, common);
	return common > looks->base_count || common == now->count ? common : 0;
}

static struct hl_touched touched_by(const struct hl_looks *looks, const struct hl_saved_stack *stack)
{
	return (struct hl_touched){ .stack = stack->count ? stack : NULL,
		                    .frame_count = stack->count,
		                    .faults = looks->faults - looks->claimed_faults,
		                    .after_scan = looks->claim_scan };
}

static bool has_just_allocated(const struct hl_looks *looks)
{
	return looks->has_allocated && looks->looks_since_allocation <= MOST_LOOKS_SINCE_ALLOCATION;
}

/* Rules 2 to 4 of looks.h. */
static struct hl_touched touched_earlier(const struct hl_looks *looks, uint32_t common)
{
	if (has_just_allocated(looks) && (looks->allocation.count || !common))
		return touched_by(looks, &looks->allocation);
	struct hl_touched touched = touched_by(looks, &looks->stacks[looks->last]);
	touched.frame_count = common;
	touched.stack = common ? touched.stack : NULL;
	return touched;
}

static bool claim(struct hl_looks *looks, const struct hl_touched *touched, bool is_last)
{
	if (!hl_pages_scan(touched, is_last))
		return false;
	looks->claimed_faults = looks->faults;
	looks->claim_scan = HL_LOAD(hl_pages.scans);
	return true;
}

static bool ends_call(enum hl_look_kind kind)
{
	return kind == HL_LOOK_RETURNING || kind == HL_LOOK_JOINING;
}

static void remember(struct hl_looks *looks, enum hl_look_kind kind)
{
	if (kind == HL_LOOK_PASSING) {
		looks->looks_since_allocation += looks->looks_since_allocation <= MOST_LOOKS_SINCE_ALLOCATION;
		return;
	}
	looks->has_allocated = !ends_call(kind);
	looks->looks_since_allocation = 0;
	if (kind == HL_LOOK_ALLOCATING)
		hl_saved_stack_copy(&looks->allocation, &looks->stacks[looks->last]);
	else
		looks->allocation.count = 0;
}

/* NULL if the thread cannot look now. A child of vfork, which borrows the thread's state, counts its faults
 * from zero. */
static struct hl_looks *begin(struct hl_thread *thread, struct hl_faults faults)
{
	struct hl_looks *looks = looks_of(thread);

	if (!looks || looks->is_busy || faults.count < looks->faults)
		return NULL;
	looks->is_busy = true;
	HL_KEEP_ORDER();
	looks->faults = faults.count;
	return looks;
}

static void end(struct hl_looks *looks)
{
	HL_KEEP_ORDER();
	looks->is_busy = false;
}

/* Python's frames cannot be read while it takes them apart, when it also frees and unmaps, nor in a signal
 * handler, which may write or read the clock. No allocator runs in a handler. */
static bool can_take_stack(const struct hl_thread *thread, const struct hl_hook_frame *hook,
                           enum hl_look_kind kind)
{
	if (!hl_python_is_present())
		return true;
	return (hl_tls.python.hook || !hl_code_has_call(hl_python.code.whole, hook->return_address)) &&
	       (kind != HL_LOOK_PASSING || hl_stack_is_outside_handler(&thread->stack));
}

bool hl_look(struct hl_thread *thread, const struct hl_hook_frame *hook, struct hl_look look)
{
	struct hl_faults faults = hl_faults_of_thread();
	struct hl_looks *looks = begin(thread, faults);

	if (!looks)
		return false;
	uint64_t unclaimed = faults.count - looks->claimed_faults, due = HL_LOAD(hl_pages.due_faults);
	bool has_grown = unclaimed >= due, is_due = has_grown || hl_pages_are_stale(faults);
	bool is_dense = hook && look.skipped >= MANY_CALLS && unclaimed <= SCANS_PER_SAMPLE * due;

	/* Among many calls, only a fair sample may claim, and an allocator's is the best. */
	if (is_dense && (!look.is_sample || (look.kind == HL_LOOK_PASSING && has_just_allocated(looks))))
		is_due = false;
	bool has_stack = hook && (is_due || !look.is_brief) && can_take_stack(thread, hook, look.kind);
	bool has_claimed = false;
	/* Python frees about as often as it allocates, so the next slow work may well have a stack. */
	if (is_due && hook && !has_stack && look.kind == HL_LOOK_PASSING && !has_just_allocated(looks)) {
		is_due = false;
		looks->slow_work_ns = 0;
	}
	uint32_t common = has_stack ? take_stack(thread, hook) : 0;
	if (is_due) {
		/* A little growth between two lines of one function is taken to be the later line's. */
		if (common && common + 1 == looks->stacks[looks->last].count &&
		    unclaimed <= SCANS_PER_SAMPLE * due)
			common++;
		struct hl_touched touched = has_stack && (is_dense || ends_call(look.kind))
		                                    ? touched_by(looks, &looks->stacks[looks->last])
		                                    : touched_earlier(looks, common);
		if (look.kind == HL_LOOK_JOINING)
			touched.faults = UINT64_MAX;
		has_claimed = claim(looks, &touched, false) && has_grown;
		if (has_claimed && has_stack) {
			looks->has_allocated = false;
			looks->ticks_to_check = 1;
		}
	} else if (!unclaimed) {
		looks->claim_scan = HL_LOAD(hl_pages.scans);
	}
	if (has_stack || look.kind == HL_LOOK_MAPPING || ends_call(look.kind))
		remember(looks, look.kind);
	end(looks);
	return has_claimed;
}

bool hl_look_at_filled(struct hl_thread *thread, const struct hl_hook_frame *hook, uintptr_t start,
                       size_t size)
{
	uint64_t before = thread->looks ? thread->looks->faults : 0;
	struct hl_looks *looks = begin(thread, hl_faults_of_thread());

	if (!looks)
		return false;
	/* Where the kernel counts no faults, any call may have touched pages. */
	bool has_touched =
		(looks->faults != before || !looks->faults) && can_take_stack(thread, hook, HL_LOOK_PASSING);
	if (has_touched) {
		take_stack(thread, hook);
		struct hl_touched touched = touched_by(looks, &looks->stacks[looks->last]);
		hl_pages_scan_range(start, start + size, &touched);
		looks->claimed_faults += looks->faults - HL_MAX(before, looks->claimed_faults);
	}
	end(looks);
	return has_touched;
}

#if HL_CPU_UNWINDS
/* The fast paths do not pass their frame on to the slow work, which would cost each call an instruction. So
 * it is found by stepping out of heapline's frames. */
static bool find_hook(struct hl_thread *thread, struct hl_registers *at)
{
	struct hl_stack_bounds bounds = thread->stack.bounds;
	struct hl_object own;

	if (!hl_bounds_enter(&bounds, at->sp) || !hl_object_find(at->pc, &own))
		return false;
	for (int steps = 0; hl_object_holds(&own, at->pc); steps++)
		if (steps == HL_MAX_OWN_FRAMES || !hl_stack_step(at, &bounds))
			return false;
	return true;
}

static HL_NOINLINE void look_from_hook(struct hl_thread *thread, struct hl_look look)
{
	struct hl_registers at = hl_hook_registers(HL_HOOK_FRAME);

	if (!find_hook(thread, &at)) {
		hl_look(thread, NULL, look);
		return;
	}
#if HL_CPU_LINKS
	hl_look(thread, &(const struct hl_hook_frame){ at.fp, at.pc, at.sp }, look);
#else
	/* A hook that takes no stack, such as free, has a word of its own where the frame pointer belongs. */
	struct hl_hook_frame *hook = (struct hl_hook_frame *)at.sp - 1;
	uintptr_t own_word = hook->caller_fp;
	hook->caller_fp = at.fp;
	hl_look(thread, hook, look);
	hook->caller_fp = own_word;
#endif
}
#else
static void look_from_hook(struct hl_thread *thread, struct hl_look look)
{
	hl_look(thread, NULL, look);
}
#endif

/* There is a look when the clock has moved, and in between only for growth. */
void hl_look_in_slow_work(struct hl_thread *thread)
{
	struct hl_looks *looks = looks_of(thread);
	uint64_t now_ns = hl_clock_coarse();

	if (!looks)
		return;
	if (looks->slow_work_ns == now_ns) {
		if (!looks->ticks_to_check || --looks->ticks_to_check)
			return;
		uint64_t faults = hl_faults_of_thread().count;
		looks->ticks_to_check = faults > looks->faults ? TICKS_PER_CHECK : 0;
		looks->faults = HL_MAX(looks->faults, faults);
		if (looks->faults - looks->claimed_faults < HL_LOAD(hl_pages.due_faults))
			return;
	} else {
		looks->slow_work_ns = now_ns;
		looks->ticks_to_check = TICKS_PER_CHECK;
	}
	look_from_hook(thread, (struct hl_look){ .kind = HL_LOOK_PASSING });
}

void hl_look_before_sample(bool is_last)
{
	struct hl_faults faults = hl_faults_of_thread();
	struct hl_looks *looks = hl_tls.thread ? begin(hl_tls.thread, faults) : NULL;
	struct hl_touched touched = looks ? touched_earlier(looks, 0) : (struct hl_touched){ 0 };

	/* Without a stack, the thread keeps its faults for its next look, which may know better. */
	if (is_last || touched.faults >= SCANS_PER_SAMPLE * HL_LOAD(hl_pages.due_faults) ||
	    hl_pages_are_stale(faults)) {
		if (touched.stack)
			claim(looks, &touched, is_last);
		else
			hl_pages_scan(&touched, is_last);
	}
	if (looks)
		end(looks);
}
