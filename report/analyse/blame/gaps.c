#include "report/analyse/blame/gaps.h"

#include "report/analyse/blame/blamed_frame.h"
#include "report/analyse/blame/runtime.h"
#include "report/util/figures.h"

/* The class of a frame. A stack has the class of its innermost frame that is not RUNTIME, or PYTHON_CODE if
 * it has a Python frame anywhere. */
enum { RUNTIME, GAP, NATIVE_CODE, PYTHON_CODE };

static uint32_t of_frame(void *context, const struct hl_frame *frame)
{
	(void)context;
	if (hl_frame_is_in_allocator(frame))
		return RUNTIME;
	if (frame->priority > HL_PRIORITY_INTERPRETER)
		return PYTHON_CODE;
	if (frame->marker)
		return frame->marker == HL_MARKER_GAP ? GAP : RUNTIME;
	return hl_frame_is_runtime(frame) ? RUNTIME : NATIVE_CODE;
}

static uint32_t of_stack(void *context, uint32_t of_caller, uint32_t of_innermost)
{
	(void)context;
	return of_caller == PYTHON_CODE || of_innermost == RUNTIME ? of_caller : of_innermost;
}

static void note_costs(struct hl_profile_data *data, const struct hl_costs *costs, const char *text)
{
	if (!hl_costs_are_zero(costs))
		hl_string_list_add(&data->caveats, "%s: %s calls, %s at the peak and %s live.", text,
		                   hl_count(costs->of[HL_COST_ALLOCS]).text,
		                   hl_size(costs->of[HL_COST_HELD_BYTES]).text,
		                   hl_size(costs->of[HL_COST_LIVE_BYTES]).text);
}

void hl_gaps_note(const struct hl_stacks *stacks, struct hl_profile_data *data)
{
	const struct hl_site_table *heap = data->tables[HL_SPACE_HEAP];
	struct hl_stack_memo memo = hl_stack_memo_new(stacks, of_frame, of_stack, NULL);
	struct hl_frame_blamer blamer = hl_frame_blamer_new(stacks);
	struct hl_costs in_runtime = { 0 }, in_gap = { 0 };

	for (size_t i = 0; i < heap->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(heap, i);
		if (hl_memo_of_stack(&memo, site->node) == GAP)
			hl_costs_add(&in_runtime, &site->costs);
		else if (hl_stacks_innermost(stacks, hl_blamed_frame_of(&blamer, site->node))->marker ==
		         HL_MARKER_GAP)
			hl_costs_add(&in_gap, &site->costs);
	}
	hl_frame_blamer_free(&blamer);
	hl_stack_memo_free(&memo);
	if (stacks->owner_rules.has_skip_function)
		hl_string_list_add(&data->caveats,
		                   "With --skip-function, the blame of a shortened stack is inferred from "
		                   "the other stacks through its line.");
	note_costs(data, &in_runtime,
	           "Some shortened stacks end inside the runtime, so no line of the program has their costs");
	note_costs(data, &in_gap,
	           "In some shortened stacks, the line to blame may be among the frames that were left out, "
	           "so they count as " HL_GAP_LABEL);
}
