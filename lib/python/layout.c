#include "python/layout.h"

#include "common/format/python.h"

#include <stddef.h>

#define OLD_CODE .code = { .size = 176, .name = 112, .file = 104, .first_line = 40, .lines = 120 }
#define NEW_CODE(code_size, line_at) \
	.code = { .size = (code_size), \
		  .name = 120, \
		  .file = 112, \
		  .first_line = (line_at), \
		  .lines = 136, \
		  .first_traceable = (code_size)-16 }, \
	.line_format = HL_LINES_3_11
#define OLD_FRAME(index_at) \
	.frame = { .caller = 24, \
		   .code = 32, \
		   .instruction = (index_at), \
		   .form = HL_POSITION_INDEX, \
		   .is_object = true }
#define UP_TO_3_11 .ascii_content = 48, .wide_content = 72, .width_bit = 2
#define FROM_3_12 .ascii_content = 40, .wide_content = 56, .width_bit = 2, .has_local_running_state = true
#define FROM_3_15 .has_local_own_state = true, .has_raw_mimalloc = true

#define FREE_THREADED(code_size, traceable_at, copies_at) \
	.thread = { .frame = 72 }, \
	.code = { .size = (code_size), \
		  .name = 136, \
		  .file = 128, \
		  .first_line = 84, \
		  .lines = 152, \
		  .first_traceable = (traceable_at), \
		  .copies = (copies_at) }, \
	.line_format = HL_LINES_3_11, .ascii_content = 56, .wide_content = 72, .longer_header = 16, \
	.has_local_running_state = true
#define FRAME_WITH_COPIES \
	.frame = { .caller = 8, \
		   .code = 0, \
		   .instruction = 56, \
		   .form = HL_POSITION_IN_COPY, \
		   .copy = 72, \
		   .owner = 78 }

enum { OLDEST_FREE_THREADED = 13 };

/* clang-format off */
static const struct hl_python_layout layouts[HL_PYTHON_NEWEST - HL_PYTHON_OLDEST + 1] = {
	/* 3.9 */
	{ .thread = { .frame = 24 }, OLD_FRAME(104), OLD_CODE, UP_TO_3_11, .line_format = HL_LINES_3_9 },
	/* 3.10 */
	{ .thread = { .frame = 24 }, OLD_FRAME(96), OLD_CODE, UP_TO_3_11, .line_format = HL_LINES_3_10 },
	/* 3.11 */
	{ .thread = { .frame = 56, .is_indirect = true, .indirect_frame = 8 },
	  .frame = { .caller = 48, .code = 32, .instruction = 56, .is_entry = 68 },
	  NEW_CODE(184, 72), UP_TO_3_11 },
	/* 3.12 */
	{ .thread = { .frame = 56, .is_indirect = true, .indirect_frame = 0 },
	  .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 70 }, NEW_CODE(192, 68), FROM_3_12 },
	/* 3.13 */
	{ .thread = { .frame = 72 }, .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 70 },
	  NEW_CODE(200, 68), FROM_3_12 },
	/* 3.14 */
	{ .thread = { .frame = 72 }, .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 74 },
	  NEW_CODE(208, 68), FROM_3_12 },
	/* 3.15 */
	{ .thread = { .frame = 72 }, .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 74 },
	  NEW_CODE(208, 68), FROM_3_12, FROM_3_15 },
};

static const struct hl_python_layout free_threaded_layouts[HL_PYTHON_NEWEST - OLDEST_FREE_THREADED + 1] = {
	/* 3.13 */
	{ FREE_THREADED(216, 200, 0), .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 70 },
	  .width_bit = 2 },
	/* 3.14 */
	{ FREE_THREADED(232, 208, 224), FRAME_WITH_COPIES, .width_bit = 8 },
	/* 3.15 */
	{ FREE_THREADED(232, 208, 224), FRAME_WITH_COPIES, .width_bit = 8, FROM_3_15 },
};
/* clang-format on */

const struct hl_python_layout *hl_python_layout_of(uint32_t version, bool is_free_threaded)
{
	uint32_t minor = version >> 16 & 0xff;
	uint32_t oldest = is_free_threaded ? OLDEST_FREE_THREADED : HL_PYTHON_OLDEST;

	if (sizeof(void *) != 8 || version >> 24 != 3 || minor < oldest || minor > HL_PYTHON_NEWEST)
		return NULL;
	return &(is_free_threaded ? free_threaded_layouts : layouts)[minor - oldest];
}
