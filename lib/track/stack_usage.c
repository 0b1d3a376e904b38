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
static struct {
	struct hl_chunk_table entries, frames;
	struct hl_array draft;
} tables;

/* 0 where the unwinder did not find both ends of the frame. */
static uint32_t size_of(const struct hl_stack *stack, const struct hl_level *level)
{
	uintptr_t start = hl_stack_sp_of(stack, level), end = hl_stack_sp_of(stack, level - 1);

	return start && end > start && end <= stack->bounds.high && end - start <= UINT32_MAX
	               ? (uint32_t)(end - start)
	               : 0;
}

/* Collects the frames in the draft. Returns their number, or 0 if one could not be stored. */
static uint32_t draft_frames(const struct hl_stack *stack, const struct hl_level *level)
{
	struct hl_stack_usage_frame *frames = tables.draft.items;
	uint32_t count = 0, marker = stack->levels->frame;

	for (; level > stack->levels; level--) {
		frames[count] = (struct hl_stack_usage_frame){ hl_tree_frame_id(level->frame),
			                                       size_of(stack, level) };
		if (!frames[count++].frame)
			return 0;
		/* A signal handler runs on a stack that is a local variable of an outer frame. */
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

/* Makes room for `count` frames. The room doubles, so a slot's abandoned frames add up to less than its
 * capacity. */
static bool fit(struct hl_stack_usage_slot *slot, uint32_t count, uint32_t most)
{
	uint32_t id, capacity = HL_MIN(HL_MAX(HL_MAX(2 * slot->capacity, FIRST_CAPACITY), count), most);

	if (!slot->entry)
		slot->entry = hl_table_add(&tables.entries, &(struct hl_stack_usage_entry){ 0 }, 1, &id);
	if (!slot->entry || count <= slot->capacity)
		return slot->entry;
	struct hl_stack_usage_frame *frames = hl_table_add(&tables.frames, tables.draft.items, capacity, &id);
	if (frames)
		*slot = (struct hl_stack_usage_slot){ slot->entry, frames, id, capacity };
	return frames;
}

static void store(struct hl_thread *thread, const struct hl_level *top, uint64_t bytes)
{
	struct hl_stack_usage *own = &thread->owner->stack_usage;
	struct hl_stack_usage_slot *slot = &own->slots[own->next_slot];
	uint32_t most = thread->stack.depth + 1;

	if (!hl_array_fit(&tables.draft, most, sizeof(struct hl_stack_usage_frame))) {
		hl_note_loss(HL_LOSS_MEMORY);
		return;
	}
	uint32_t count = draft_frames(&thread->stack, top);
	if (!count || !fit(slot, count, most))
		return;
	struct hl_stack_usage_entry entry = { .bytes = bytes,
		                              .stack_bytes = thread->stack.bounds.size,
		                              .time_ns = hl_clock_ns(),
		                              .thread = thread->owner->thread_id,
		                              .tid = thread->tid,
		                              .first_frame = slot->first_frame,
		                              .frame_count = count };
	entry.checksum = hl_stack_usage_checksum(&entry, tables.draft.items);
	entry.bytes = 0;
	HL_STORE(slot->entry->bytes, 0);
	HL_ORDER_STORES();
	memcpy(slot->frames, tables.draft.items, count * sizeof *slot->frames);
	*slot->entry = entry;
	HL_PUBLISH(slot->entry->bytes, bytes);
	own->bytes = bytes;
	own->next_slot ^= 1;
}

static void on_deeper(struct hl_stack *stack, const struct hl_level *top)
{
	struct hl_thread *thread = (struct hl_thread *)((char *)stack - offsetof(struct hl_thread, stack));
	uint64_t bytes = hl_stack_usage_bytes(thread), dump_bytes = HL_SETTING(DUMP_ON_THREAD_STACK_USING);

	if (dump_bytes && bytes >= dump_bytes)
		thread->countdown = -1;
	thread->measured_for = thread->owner;
	if (!HL_SETTING(MAX_STACK_ENABLED) || !top || bytes <= thread->owner->stack_usage.bytes)
		return;
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return;
	store(thread, top, bytes);
	hl_unlock(&hl_storage_lock);
}

static bool is_measured(void)
{
	return HL_SETTING(MAX_STACK_ENABLED) || HL_SETTING(DUMP_ON_THREAD_STACK_USING);
}

void hl_stack_usage_reset(void)
{
	tables.entries = HL_TABLE(HL_CHUNK_STACK_USAGE, struct hl_stack_usage_entry);
	tables.frames = HL_TABLE(HL_CHUNK_STACK_USAGE_FRAMES, struct hl_stack_usage_frame);
	tables.draft = (struct hl_array){ 0 };
	hl_stack_on_deeper = is_measured() ? on_deeper : NULL;
}

uint64_t hl_stack_usage_bytes(const struct hl_thread *thread)
{
	uintptr_t low = HL_LOAD(thread->stack.bounds.low), high = HL_LOAD(thread->stack.bounds.high);

	/* The bounds are of two different threads while a new thread takes over the state. */
	return is_measured() && low <= high && low >= HL_LOAD(thread->stack.bounds.limit) ? high - low : 0;
}

void hl_stack_usage_follow_owner(struct hl_thread *thread)
{
	if (thread->measured_for && thread->measured_for != thread->owner) {
		thread->measured_for = NULL;
		hl_stack_measure_anew(&thread->stack);
	}
}
