#include "track/pages/saved_stack.h"

#include "base/memory.h"
#include "unwind/capture.h"

#include <string.h>

uint32_t hl_saved_stack_room(void)
{
	return hl_capture_depth() + 2; /* with the root and Python's domain */
}

void hl_saved_stack_set(struct hl_saved_stack *saved, const struct hl_level *top)
{
	const struct hl_level *level = top;
	uint32_t room = hl_saved_stack_room();

	if (top && saved->count && saved->hash == top->hash)
		return;
	saved->count = 0;
	if (!top)
		return;
	while (!hl_level_is_root(level))
		level--;
	saved->hash = top->hash;
	for (; level <= top && saved->count < room; level++)
		if (level->frame || !saved->count)
			saved->frames[saved->count++] = level->frame;
}

void hl_saved_stack_copy(struct hl_saved_stack *saved, const struct hl_saved_stack *source)
{
	memcpy(saved->frames, source->frames, source->count * sizeof *source->frames);
	saved->count = source->count;
	saved->hash = source->hash;
}

uint32_t hl_saved_stack_common(const struct hl_saved_stack *a, const struct hl_saved_stack *b)
{
	uint32_t count = 0, most = HL_MIN(a->count, b->count);

	while (count < most && a->frames[count] == b->frames[count])
		count++;
	return count;
}

struct hl_level *hl_saved_stack_levels(const struct hl_saved_stack *saved, uint32_t count)
{
	static struct hl_level *levels;

	if (!levels && !(levels = hl_memory_take(hl_saved_stack_room() * sizeof *levels)))
		return NULL;
	levels[0] = hl_level_root(saved->frames[0]);
	for (uint32_t i = 1; i < count; i++)
		levels[i] = (struct hl_level){ .hash = hl_stack_hash(levels[i - 1].hash, saved->frames[i]),
			                       .frame = saved->frames[i] };
	return &levels[count - 1];
}
