#include "track/stack_usage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/stacks/tree.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

/* Under hl_storage_lock. */
static struct depths {
	struct hl_chunk_table entries, frames;
	struct hl_array draft;
} depths;

/* 0 where the unwinder did not find both ends of the frame. */
static uint32_t size_of(const struct hl_stack *stack, const struct hl_level *level)
{
	uintptr_t start = hl_stack_sp_of(stack, level), end = hl_stack_sp_of(stack, level - 1);

	return start && end > start && end <= stack->bounds.high && end - start <= UINT32_MAX
	               ? (uint32_t)(end - start)
	               : 0;
}

/* Returns their number, or 0. */
static uint32_t draft_frames(const struct hl_stack *stack, const struct hl_level *level)
{
	struct hl_stack_usage_frame *frames = depths.draft.items;
	uint32_t count = 0, marker = stack->levels->frame;

	for (; level > stack->levels; level--) {
		frames[count] = (struct hl_stack_usage_frame){ hl_tree_frame_id(level->frame),
			                                       size_of(stack, level) };
		if (!frames[count++].frame)
			return 0;
		/* This is a handler whose stack is a variable of an outer frame. */
		if (hl_stack_sp_of(stack, level - 1) < hl_stack_sp_of(stack, level)) {
			marker = HL_FRAME_BROKEN;
			break;
		}
	}
	if (!marker)
		return count;
	frames[count] = (struct hl_stack_usage_frame){ .frame = hl_tree_frame_id(marker) };
	return frames[count].frame ? count + 1 : 0;
}

/* Room doubles, so all that a place ever takes is less than twice what it has. */
static bool fit(struct hl_stack_usage_place *place, uint32_t count, uint32_t most)
{
	uint32_t id, capacity = HL_MIN(HL_MAX(HL_MAX(2 * place->capacity, FIRST_CAPACITY), count), most);

	if (!place->entry)
		place->entry = hl_table_add(&depths.entries, &(struct hl_stack_usage_entry){ 0 }, 1, &id);
	if (!place->entry || count <= place->capacity)
		return place->entry;
	struct hl_stack_usage_frame *frames = hl_table_add(&depths.frames, depths.draft.items, capacity, &id);
	if (frames)
		*place = (struct hl_stack_usage_place){ place->entry, frames, id, capacity };
	return frames;
}

static void store(struct hl_thread *thread, const struct hl_level *top, uint64_t bytes)
{
	struct hl_stack_usage *own = &thread->owner->depths;
	struct hl_stack_usage_place *place = &own->places[own->next_place];
	uint32_t most = thread->stack.depth + 1;

	if (!hl_array_fit(&depths.draft, most, sizeof(struct hl_stack_usage_frame))) {
		hl_note_loss(HL_LOSS_MEMORY);
		return;
	}
	uint32_t count = draft_frames(&thread->stack, top);
	if (!count || !fit(place, count, most))
		return;
	struct hl_stack_usage_entry entry = { .bytes = bytes,
		                              .stack_bytes = thread->stack.bounds.size,
		                              .time_ns = hl_clock_ns(),
		                              .thread = thread->owner->thread_id,
		                              .tid = thread->tid,
		                              .first_frame = place->first_frame,
		                              .frame_count = count };
	entry.checksum = hl_stack_usage_checksum(&entry, depths.draft.items);
	entry.bytes = 0;
	HL_STORE(place->entry->bytes, 0);
	HL_ORDER_STORES();
	memcpy(place->frames, depths.draft.items, count * sizeof *place->frames);
	*place->entry = entry;
	HL_PUBLISH(place->entry->bytes, bytes);
	own->bytes = bytes;
	own->next_place ^= 1;
}

static void on_deeper(struct hl_stack *stack, const struct hl_level *top)
{
	struct hl_thread *thread = (struct hl_thread *)((char *)stack - offsetof(struct hl_thread, stack));
	uint64_t bytes = hl_stack_usage_bytes(thread), dump_bytes = HL_SETTING(DUMP_ON_THREAD_STACK_USING);

	if (dump_bytes && bytes >= dump_bytes)
		thread->countdown = -1;
	thread->measured_for = thread->owner;
	if (!HL_SETTING(MAX_STACK_ENABLED) || !top || bytes <= thread->owner->depths.bytes)
		return;
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return;
	store(thread, top, bytes);
	hl_unlock(&hl_storage_lock);
}

static bool is_kept(void)
{
	return HL_SETTING(MAX_STACK_ENABLED) || HL_SETTING(DUMP_ON_THREAD_STACK_USING);
}

void hl_stack_usage_reset(void)
{
	depths = (struct depths){ .entries = HL_TABLE(HL_CHUNK_STACK_USAGE, struct hl_stack_usage_entry),
		                  .frames = HL_TABLE(HL_CHUNK_STACK_USAGE_FRAMES,
		                                     struct hl_stack_usage_frame) };
	hl_stack_on_deeper = is_kept() ? on_deeper : NULL;
}

uint64_t hl_stack_usage_bytes(const struct hl_thread *thread)
{
	uintptr_t low = HL_LOAD(thread->stack.bounds.low), high = HL_LOAD(thread->stack.bounds.high);

	/* The two are of different threads while the state changes hands. */
	return is_kept() && low <= high && low >= HL_LOAD(thread->stack.bounds.limit) ? high - low : 0;
}

void hl_stack_usage_follow_owner(struct hl_thread *thread)
{
	if (thread->measured_for && thread->measured_for != thread->owner) {
		thread->measured_for = NULL;
		hl_stack_measure_anew(&thread->stack);
	}
}
