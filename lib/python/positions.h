/* positions.h: from a Python position, which is an instruction of a code object, to the frame number of its
 * line, worked out once. A code object's positions are dropped when it is freed, since another may take its
 * address. Threads: all read one table, without a lock. */
#ifndef HL_PYTHON_POSITIONS_H
#define HL_PYTHON_POSITIONS_H

#include "python/interpreter.h"

/* The frame number of a frame that is not shown, as tracebacks do not show it either. */
#define HL_HIDDEN_FRAME UINT32_MAX

extern HL_HIDDEN struct hl_python_positions {
	struct hl_map frame_by_position;
	uint64_t forget_count; /* when it changes, a position may mean something else */
	bool is_stale;         /* some positions could not be dropped, so none is trusted */
} hl_python_positions;

/* Call it when the numbers of frames are reset, and for a new interpreter. */
void hl_python_positions_reset(void);

/* A position before 3.11. A frame then has an index and not a pointer, and code objects may share their
 * instructions. */
HL_INLINE uintptr_t hl_python_position_in(const char *code, int64_t instruction)
{
	return ((uintptr_t)code << 16) + (uintptr_t)instruction;
}

/* From this owner on, a frame is the evaluation loop's own, and has no code. */
enum { HL_FIRST_LOOP_OWNER = 3 };

/* From 3.14 on, the low bits of the frame's reference are tags. */
HL_INLINE const char *hl_python_code_of(const char *frame)
{
	return (const char *)(hl_long_at(frame, hl_python.layout.frame.code) & ~(uintptr_t)3);
}

/* A free-threaded build gives each thread but the first a copy of the instructions, and may free that while
 * the code lives. So the position is that of the same instruction in the code object itself. */
HL_INLINE uintptr_t hl_python_position_in_original(const char *frame)
{
	const struct hl_python_layout *layout = &hl_python.layout;
	uintptr_t instruction = hl_long_at(frame, layout->frame.instruction);
	int32_t copy = hl_int_at(frame, layout->frame.copy); /* not set in the loop's own frame */
	const char *code = hl_python_code_of(frame);

	if (!copy || frame[layout->frame.owner] >= HL_FIRST_LOOP_OWNER || !code)
		return instruction;
	/* Another thread may replace the array by a longer one. The first entry is the original. */
	const uintptr_t *copies = HL_ACQUIRE(*(const uintptr_t *const *)(code + layout->code.copies)) + 1;
	return instruction - copies[copy] + copies[0];
}

/* `form` is the layout's. A fast path passes it as a constant. */
HL_INLINE uintptr_t hl_python_position_of(const char *frame, enum hl_position_form form)
{
	const struct hl_python_layout *layout = &hl_python.layout;

	if (form == HL_POSITION_INDEX)
		return hl_python_position_in(hl_pointer_at(frame, layout->frame.code),
		                             hl_int_at(frame, layout->frame.instruction));
	if (form == HL_POSITION_IN_COPY)
		return hl_python_position_in_original(frame);
	return hl_long_at(frame, layout->frame.instruction);
}

uint32_t hl_python_positions_learn(const char *frame, uintptr_t position);

/* The position's frame number, or 0 if it has not been worked out. */
HL_INLINE uint32_t hl_python_positions_known(uintptr_t position)
{
	return (uint32_t)hl_map_get(&hl_python_positions.frame_by_position, hl_map_key(position));
}

/* The position's frame number, or 0 for lack of memory. */
HL_INLINE uint32_t hl_python_positions_number(const char *frame, uintptr_t position)
{
	uint32_t number = hl_python_positions_known(position);

	return HL_LIKELY(number) ? number : hl_python_positions_learn(frame, position);
}

/* Whether the frame is the outermost one of a call of the evaluation loop. */
bool hl_python_positions_is_entry(const char *frame);

/* Call it before a code object is freed. False if its positions could not be dropped. */
bool hl_python_positions_forget(const char *code);

#endif
