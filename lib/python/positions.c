#include "python/positions.h"

#include "python/functions.h"
#include "python/lines.h"

enum { READERS = 64 };

struct hl_python_positions hl_python_positions HL_CACHE_LINE = { .frame_by_position = HL_MAP(HL_MAP_CACHE) };

union code_facts {
	struct {
		uint32_t function;
		uint32_t end; /* past its last position in the table, counted from its first */
	};
	uint64_t bits;
};

/* Under hl_frames_lock. */
static struct codes {
	struct hl_map facts;
	struct recent_code {
		const char *code;
		struct hl_line_reader reader;
	} recent[READERS];
} codes = { .facts = HL_MAP(HL_MAP_SHARED) };

void hl_python_positions_reset(void)
{
	hl_python_positions =
		(struct hl_python_positions){ .frame_by_position = HL_MAP(HL_MAP_CACHE),
		                              .forget_count = hl_python_positions.forget_count + 1 };
	codes = (struct codes){ .facts = HL_MAP(HL_MAP_SHARED) };
}

/* A frame that has not begun is one instruction before its code. */
static uintptr_t first_position_of(const char *code)
{
	return hl_python.layout.frame.is_object ? hl_python_position_in(code, -1)
	                                        : (uintptr_t)code + hl_python.layout.code.size - 2;
}

static struct recent_code *recent_of(const char *code)
{
	return &codes.recent[hl_map_key((uintptr_t)code) % READERS];
}

static struct hl_line_reader *reader_of(const char *code)
{
	struct recent_code *recent = recent_of(code);

	if (recent->code != code) {
		const char *table = hl_pointer_at(code, hl_python.layout.code.lines);
		*recent = (struct recent_code){
			code,
			{ .format = hl_python.layout.line_format,
			  .table = (const uint8_t *)table + hl_python_field(HL_BYTES_CONTENT),
			  .size = (uint32_t)hl_long_at(table, hl_python_field(HL_OBJECT_LENGTH)),
			  .first_line = hl_int_at(code, hl_python.layout.code.first_line) }
		};
	}
	return &recent->reader;
}

/* `distance` is from the code's first position. */
static uint32_t number_in(const char *code, uint32_t function, uint32_t distance)
{
	const struct hl_python_layout *layout = &hl_python.layout;

	if (!layout->frame.is_object) {
		if (distance < 2 + 2 * (uint32_t)hl_int_at(code, layout->code.first_traceable))
			return HL_HIDDEN_FRAME;
		return hl_functions_frame(function, hl_lines_find(reader_of(code), distance - 2));
	}
	if (!distance)
		return hl_functions_frame(function, (uint32_t)hl_int_at(code, layout->code.first_line));
	uint32_t offset = (distance - 1) * (layout->line_format == HL_LINES_3_10 ? 2 : 1);
	return hl_functions_frame(function, hl_lines_find(reader_of(code), offset));
}

static bool is_loops_own(const char *frame)
{
	return hl_python.layout.frame.owner && frame[hl_python.layout.frame.owner] >= HL_FIRST_LOOP_OWNER;
}

bool hl_python_positions_is_entry(const char *frame)
{
	return hl_python.layout.frame.is_object || is_loops_own(frame) ||
	       (hl_python.layout.frame.is_entry && frame[hl_python.layout.frame.is_entry]);
}

/* NULL if the frame has no live code that holds the position. */
static const char *code_of(const char *frame, uintptr_t position)
{
	const char *code = hl_python_code_of(frame);

	if (!code || hl_pointer_at(code, hl_python_field(HL_OBJECT_TYPE)) != hl_python.code_type)
		return NULL;
	/* The first word is the reference count. A free-threaded build has no one count, and frees no code
	 * that a linked frame holds. */
	if (!hl_python_is_free_threaded() && !hl_long_at(code, 0))
		return NULL;
	uint64_t most = hl_python.layout.frame.is_object
	                        ? INT32_MAX
	                        : 2 * hl_long_at(code, hl_python_field(HL_OBJECT_LENGTH));
	return position - first_position_of(code) <= most ? code : NULL;
}

/* The table is only a cache, and is emptied when it grows too large: most positions are those of an import,
 * and never come again. Needs hl_frames_lock. */
static void keep_number(uintptr_t position, uint32_t number)
{
	if (hl_map_growth(&hl_python_positions.frame_by_position) / 2 >= hl_quota_part(HL_SHARE_CACHE))
		hl_map_clear(&hl_python_positions.frame_by_position);
	hl_map_put(&hl_python_positions.frame_by_position, hl_map_key(position), number);
}

/* Needs hl_frames_lock. */
static uint32_t learn_in(const char *code, uintptr_t position, bool is_hidden)
{
	uint32_t distance = (uint32_t)(position - first_position_of(code));
	uint64_t key = hl_map_key((uintptr_t)code);
	union code_facts facts = { .bits = hl_map_get(&codes.facts, key) };

	if (!facts.function)
		facts.function = hl_functions_number(code);
	facts.end = HL_MAX(facts.end, distance + 1);
	if (!facts.function || !hl_map_put(&codes.facts, key, facts.bits))
		return 0;
	uint32_t number = is_hidden ? HL_HIDDEN_FRAME : number_in(code, facts.function, distance);
	if (number)
		keep_number(position, number);
	return number;
}

uint32_t hl_python_positions_learn(const char *frame, uintptr_t position)
{
	const char *code = position ? code_of(frame, position) : NULL;
	uint32_t number = HL_HIDDEN_FRAME;

	if (!position || (!code && !is_loops_own(frame)))
		return number;
	if (!hl_lock(&hl_frames_lock))
		return 0;
	if (code)
		number = learn_in(code, position, is_loops_own(frame));
	else /* the loop's own frame, whose instructions are a constant of the binary */
		keep_number(position, number);
	hl_unlock(&hl_frames_lock);
	return number;
}

bool hl_python_positions_forget(const char *code)
{
	uint64_t key = hl_map_key((uintptr_t)code);
	const struct hl_map_table *table = HL_ACQUIRE(codes.facts.table);

	/* A miss is certain only if the table was not replaced meanwhile. */
	if (!hl_map_table_get(table, table->mask, key) && table == HL_ACQUIRE(codes.facts.table))
		return true;
	if (!hl_lock(&hl_frames_lock)) {
		HL_PUBLISH(hl_python_positions.is_stale, true);
		HL_ATOMIC_ADD(hl_python_positions.forget_count, 1);
		return false;
	}
	union code_facts facts = { .bits = hl_map_get(&codes.facts, key) };
	for (uint32_t distance = 0; distance < facts.end;
	     distance += hl_python.layout.frame.is_object ? 1 : 2)
		hl_map_drop(&hl_python_positions.frame_by_position,
		            hl_map_key(first_position_of(code) + distance));
	hl_map_drop(&codes.facts, key);
	if (recent_of(code)->code == code)
		recent_of(code)->code = NULL;
	HL_ATOMIC_ADD(hl_python_positions.forget_count, 1);
	hl_unlock(&hl_frames_lock);
	return true;
}
