/* layout.h: where each version of CPython keeps what heapline reads, on a 64-bit system. The offsets are part
 * of a version's ABI, so they hold for all its patch releases and for debug builds. */
#ifndef HL_PYTHON_LAYOUT_H
#define HL_PYTHON_LAYOUT_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* These offsets are the same in all versions. A free-threaded build adds its `longer_header` to each. */
enum {
	HL_OBJECT_TYPE = 8,
	HL_OBJECT_LENGTH = 16,
	HL_TYPE_NAME = 24,
	HL_TYPE_BASIC_SIZE = 32,
	HL_TYPE_DESTRUCTOR = 48,
	HL_TYPE_FLAGS = 168,
	HL_BYTES_CONTENT = 32,
	HL_STRING_STATE = 32,
};

enum hl_line_format { HL_LINES_3_9, HL_LINES_3_10, HL_LINES_3_11 };

/* How a frame tells which instruction it is at. */
enum __attribute__((packed)) hl_position_form {
	HL_POSITION_POINTER,
	HL_POSITION_INDEX,   /* before 3.11 */
	HL_POSITION_IN_COPY, /* a pointer, which may be into a thread's own copy of the instructions */
};

struct hl_python_layout {
	enum hl_line_format line_format;
	struct {
		uint8_t frame; /* in a thread state, the innermost frame */
		bool is_indirect;
		uint8_t indirect_frame; /* if so, in the structure that `frame` points to */
	} thread;
	struct {
		uint8_t caller, code, instruction;
		enum hl_position_form form;
		uint8_t copy;     /* the index of the copy that `instruction` points into */
		bool is_object;   /* before 3.11, each frame has a call of the evaluation loop */
		uint8_t is_entry; /* 3.11: the outermost frame of such a call has this flag */
		uint8_t owner;    /* from 3.12: each such call has a frame of its own, told by its owner */
	} frame;
	struct {
		uint8_t size; /* from 3.11 on, the instructions start there */
		uint8_t name, file, first_line, lines;
		uint8_t first_traceable; /* earlier instructions set the frame up */
		uint8_t copies;          /* an array: its length, and then a pointer to each copy */
	} code;
	uint8_t ascii_content, wide_content; /* of a string */
	uint8_t width_bit;     /* in a string's state: the lowest of 3 bits, which two flags follow */
	uint8_t longer_header; /* how many more bytes each object starts with than in the usual build */
	/* The running state is a thread-local variable, and not that of whoever holds the GIL. */
	bool has_local_running_state;
	bool has_local_own_state;
	bool has_raw_mimalloc; /* where Python uses mimalloc, the raw domain does too */
};

/* NULL for a version that is not known. */
const struct hl_python_layout *hl_python_layout_of(uint32_t version, bool is_free_threaded);

HL_INLINE const char *hl_pointer_at(const char *object, unsigned offset)
{
	return *(const char *const *)(object + offset);
}

HL_INLINE int32_t hl_int_at(const char *object, unsigned offset)
{
	return *(const int32_t *)(object + offset);
}

HL_INLINE uint64_t hl_long_at(const char *object, unsigned offset)
{
	return *(const uint64_t *)(object + offset);
}

#endif
