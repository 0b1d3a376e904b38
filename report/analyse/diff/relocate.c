#include "report/analyse/diff/relocate.h"

#include "report/analyse/blame/runtime.h"

#define AMBIGUOUS UINT32_MAX

void hl_relocator_learn(struct hl_relocator *relocator, uint32_t old_node, uint32_t new_node)
{
	hl_diff_key_frames(relocator->keys, old_node, &relocator->old);
	hl_diff_key_frames(relocator->keys, new_node, &relocator->new);
	for (size_t i = 0; i < relocator->old.count; i++) {
		uint32_t *known = &relocator->counterparts[relocator->old.items[i]],
			 new = relocator->new.items[i];
		*known = *known && *known != new ? AMBIGUOUS : new;
	}
}

static uint32_t frame_to_show(void *context, const struct hl_frame *old)
{
	struct hl_relocator *relocator = context;
	struct hl_frame frame = *old;
	uint32_t id = hl_set_find(&relocator->stacks->frames, old), counterpart = relocator->counterparts[id];

	/* Without a name, a counterpart is just some frame of the same binary. */
	if (counterpart && counterpart != AMBIGUOUS && frame.function &&
	    hl_stacks_frame(relocator->stacks, counterpart)->function)
		return counterpart;
	if (hl_diff_keys_share_build(relocator->keys, &frame) || hl_frame_is_runtime(&frame))
		return id;
	frame.old = frame.line || !frame.function;
	return hl_stacks_add_frame(relocator->stacks, &frame);
}

static uint32_t stack_to_show(void *relocator, uint32_t caller, uint32_t frame)
{
	return hl_stacks_add_node(((struct hl_relocator *)relocator)->stacks, caller, frame);
}

void hl_relocator_init(struct hl_relocator *relocator, struct hl_stacks *stacks, struct hl_diff_keys *keys)
{
	*relocator =
		(struct hl_relocator){ hl_stack_memo_new(stacks, frame_to_show, stack_to_show, relocator),
		                       stacks, keys,
		                       .counterparts = hl_alloc(stacks->frames.count + 1, sizeof(uint32_t)) };
}

void hl_relocator_free(struct hl_relocator *relocator)
{
	hl_stack_memo_free(&relocator->shown);
	free(relocator->counterparts);
	free(relocator->old.items);
	free(relocator->new.items);
}
