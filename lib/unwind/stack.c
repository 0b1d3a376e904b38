#include "unwind/stack.h"

#include "unwind/calls.h"

void (*hl_stack_on_deeper)(struct hl_stack *stack, const struct hl_level *top);

/* Besides the frames there are the root, and an empty level past the top that stops a look-ahead. */
static size_t levels_size(uint32_t depth)
{
	return (depth + 2) * sizeof(struct hl_level);
}

/* A walk also notes the frame that it stops at. addresses.c uses the same room for a backtrace(). */
static size_t walked_size(uint32_t depth)
{
	return (depth + 1) * sizeof(struct hl_walked) + HL_MAX_OWN_FRAMES * sizeof(void *);
}

size_t hl_stack_memory_size(uint32_t depth)
{
	return levels_size(depth) + walked_size(depth) + depth * sizeof(struct hl_stack_word[HL_STEP_WORDS]);
}

void hl_stack_init(struct hl_stack *stack, void *memory, uint32_t depth)
{
	hl_signatures_init(&stack->signatures);
	stack->depth = depth;
	stack->levels = memory;
	stack->walked = (struct hl_walked *)((char *)memory + levels_size(depth));
	stack->words = (struct hl_stack_word *)((char *)stack->walked + walked_size(depth));
}

void hl_stack_adopt(struct hl_stack *stack)
{
	hl_bounds_init(&stack->bounds);
	stack->top = hl_stack_set_root(stack, 0);
	hl_stack_invalidate(stack);
	hl_signatures_forget(&stack->signatures);
	hl_calls_adopt(stack);
}

void hl_stack_measure_anew(struct hl_stack *stack)
{
	HL_STORE(stack->bounds.low, stack->bounds.high);
	hl_stack_invalidate(stack);
	hl_signatures_forget(&stack->signatures);
	if (stack->calls)
		stack->calls->low = stack->bounds.high;
}

struct hl_level *hl_stack_put(struct hl_stack *stack, struct hl_level *caller, uintptr_t key, uintptr_t sp)
{
	struct hl_level *level = caller + 1;
	uint32_t frame = hl_rules_get(key).frame;
	uint64_t hash = hl_stack_hash(caller->hash, frame);

	if (!frame)
		return NULL;
	uint32_t node = level->hash == hash ? level->node : 0;
	*level = (struct hl_level){ .sp = sp, .pc = key, .hash = hash, .frame = frame, .node = node };
	return stack->top = level;
}

void hl_stack_record(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                     uint32_t value)
{
	enum { OFFERS_PER_SIGNATURE = 16, MOST_HOOK_WORDS = 3 };
	struct hl_signatures *table = &stack->signatures;
	uint64_t key = hl_signature_key(hook, context, table->generation + stack->rules_generation);

	/* A random interval cannot fall in step with a loop of the program. */
	table->countdown = (int64_t)(hl_map_key(key + table->offers) % OFFERS_PER_SIGNATURE * 2);
	if (!stack->levels[1].sp)
		return;
	struct hl_signature_recorder recorder = hl_signature_begin(
		table, hook, (size_t)(stack->top - stack->levels) + stack->top->word_count + MOST_HOOK_WORDS);
	if (!recorder.room)
		return;
	table->offers += (uint64_t)table->countdown;
#if HL_CPU_LINKS
	hl_signature_put(&recorder, (uintptr_t)&hook->return_address);
	hl_signature_put(&recorder, (uintptr_t)&hook->caller_sp);
#endif
	if (stack->top->needed_fp)
		hl_signature_put(&recorder, (uintptr_t)&hook->caller_fp);
	for (const struct hl_level *level = stack->top; level != stack->levels; level--) {
		if (!HL_CPU_LINKS || hl_bounds_contain(&stack->bounds, hl_level_slot(level)))
			hl_signature_put(&recorder, hl_level_slot(level));
		for (size_t i = level->word_count; i > level[-1].word_count; i--)
			hl_signature_put(&recorder, stack->words[i - 1].address);
	}
	hl_signatures_enter(table, hl_signature_end(table, &recorder, key, value), hook);
}
