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
};

/* What a thread remembers of its earlier looks. */
struct hl_looks {
	int tid;
	bool is_busy;
	uint64_t faults;                  /* at the last look */
	uint64_t claimed_faults;          /* those whose pages have an owner */
	uint64_t claim_scan;              /* hl_pages.scans at the last claim */
	uint64_t slow_work_ns;            /* on the coarse clock */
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

	hl_saved_stack_set(now, hl_capture(&thread->stack, hook));
	uint32_t common = hl_saved_stack_common(before, now);
	if (common)
		looks->base_count = HL_MIN(looks->base_count, common);
	return common > looks->base_count || common == now->count ? common : 0;
}

static struct hl_growth growth_of(const struct hl_looks *looks, const struct hl_saved_stack *stack)
{
	return (struct hl_growth){ .stack = stack->count ? stack : NULL,
		                   .frame_count = stack->count,
		                   .faults = looks->faults - looks->claimed_faults,
		                   .after_scan = looks->claim_scan };
}

static bool has_just_allocated(const struct hl_looks *looks)
{
	return looks->has_allocated && looks->looks_since_allocation <= MOST_LOOKS_SINCE_ALLOCATION;
}

/* Rules 2 to 4 of looks.h. */
static struct hl_growth growth_before(const struct hl_looks *looks, uint32_t common)
{
	if (has_just_allocated(looks))
		return growth_of(looks, &looks->allocation);
	struct hl_growth growth = growth_of(looks, &looks->stacks[looks->last]);
	growth.frame_count = common;
	growth.stack = common ? growth.stack : NULL;
	return growth;
}

static bool claim(struct hl_looks *looks, const struct hl_growth *growth, bool is_last)
{
	if (!hl_pages_scan(growth, is_last))
		return false;
	looks->claimed_faults = looks->faults;
	looks->claim_scan = HL_LOAD(hl_pages.scans);
	return true;
}

static void remember(struct hl_looks *looks, enum hl_look_kind kind)
{
	if (kind == HL_LOOK_PASSING) {
		looks->looks_since_allocation += looks->looks_since_allocation <= MOST_LOOKS_SINCE_ALLOCATION;
		return;
	}
	looks->has_allocated = kind != HL_LOOK_RETURNING;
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
	bool has_stack = hook && (is_due || !look.is_brief);
	uint32_t common = has_stack ? take_stack(thread, hook) : 0;
	if (is_due) {
		struct hl_growth growth = is_dense || (hook && look.kind == HL_LOOK_RETURNING)
		                                  ? growth_of(looks, &looks->stacks[looks->last])
		                                  : growth_before(looks, common);
		if (look.kind == HL_LOOK_RETURNING)
			growth.faults = UINT64_MAX;
		if (claim(looks, &growth, false) && has_stack && has_grown)
			looks->has_allocated = false;
	} else if (!unclaimed) {
		looks->claim_scan = HL_LOAD(hl_pages.scans);
	}
	if (has_stack || look.kind == HL_LOOK_MAPPING || look.kind == HL_LOOK_RETURNING)
		remember(looks, look.kind);
	end(looks);
	return has_grown;
}

bool hl_look_at_filled(struct hl_thread *thread, const struct hl_hook_frame *hook, uintptr_t start,
                       size_t size)
{
	uint64_t before = thread->looks ? thread->looks->faults : 0;
	struct hl_looks *looks = begin(thread, hl_faults_of_thread());

	if (!looks)
		return false;
	/* Where the kernel counts no faults, any call may have touched pages. */
	bool has_touched = looks->faults != before || !looks->faults;
	if (has_touched) {
		take_stack(thread, hook);
		struct hl_growth growth = growth_of(looks, &looks->stacks[looks->last]);
		hl_pages_scan_range(start, start + size, &growth);
		looks->claimed_faults += looks->faults - HL_MAX(before, looks->claimed_faults);
	}
	end(looks);
	return has_touched;
}

#if HL_CPU_UNWINDS
/* The fast paths do not pass their frame on to the slow work, which would cost each call an instruction. So
 * it is found by stepping out of heapline's frames. False for a hook that has not set one up. */
static bool find_hook(struct hl_thread *thread, struct hl_registers *at)
{
	struct hl_stack_bounds bounds = thread->stack.bounds;
	struct hl_object own;

	if (!hl_bounds_enter(&bounds, at->sp) || !hl_object_find(at->pc, &own))
		return false;
	for (int steps = 0; hl_object_holds(&own, at->pc); steps++)
		if (steps == HL_MAX_OWN_FRAMES || !hl_stack_step(at, &bounds))
			return false;
	return HL_CPU_LINKS || hl_word_at(at->sp - sizeof(struct hl_hook_frame)) == at->fp;
}

static HL_NOINLINE void look_from_hook(struct hl_thread *thread, struct hl_look look)
{
	struct hl_registers at = hl_hook_registers(HL_HOOK_FRAME);
	bool is_found = find_hook(thread, &at);
#if HL_CPU_LINKS
	const struct hl_hook_frame *hook = &(const struct hl_hook_frame){ at.fp, at.pc, at.sp };
#else
	const struct hl_hook_frame *hook = (const struct hl_hook_frame *)at.sp - 1;
#endif

	hl_look(thread, is_found ? hook : NULL, look);
	HL_NO_TAIL_CALL();
}
#else
static void look_from_hook(struct hl_thread *thread, struct hl_look look)
{
	hl_look(thread, NULL, look);
}
#endif

void hl_look_in_slow_work(struct hl_thread *thread)
{
	struct hl_looks *looks = looks_of(thread);
	uint64_t now_ns = hl_clock_coarse();

	if (!looks || looks->slow_work_ns == now_ns)
		return;
	looks->slow_work_ns = now_ns;
	look_from_hook(thread, (struct hl_look){ .kind = HL_LOOK_PASSING });
}

void hl_look_before_sample(bool is_last)
{
	struct hl_faults faults = hl_faults_of_thread();
	struct hl_looks *looks = hl_tls.thread ? begin(hl_tls.thread, faults) : NULL;
	struct hl_growth growth = looks ? growth_before(looks, 0) : (struct hl_growth){ 0 };

	/* Without a stack, the thread keeps its faults for its next look, which may know better. */
	if (is_last || growth.faults >= SCANS_PER_SAMPLE * HL_LOAD(hl_pages.due_faults) ||
	    hl_pages_are_stale(faults)) {
		if (growth.stack)
			claim(looks, &growth, is_last);
		else
			hl_pages_scan(&growth, is_last);
	}
	if (looks)
		end(looks);
}
