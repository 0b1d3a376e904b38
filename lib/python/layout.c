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
#define UP_TO_3_11 .ascii_content = 48, .wide_content = 72
#define FROM_3_12 .ascii_content = 40, .wide_content = 56, .has_local_running_state = true

/* clang-format off */
static const struct hl_python_layout layouts[HL_PYTHON_NEWEST - HL_PYTHON_OLDEST + 1] = {
	/* 3.9 */
	{ .thread = { .frame = 24 }, .frame = { .caller = 24, .code = 32, .instruction = 104, .is_object = true },
	  OLD_CODE, UP_TO_3_11, .line_format = HL_LINES_3_9 },
	/* 3.10 */
	{ .thread = { .frame = 24 }, .frame = { .caller = 24, .code = 32, .instruction = 96, .is_object = true },
	  OLD_CODE, UP_TO_3_11, .line_format = HL_LINES_3_10 },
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
	  NEW_CODE(208, 68), FROM_3_12, .has_local_own_state = true },
};
/* clang-format on */

const struct hl_python_layout *hl_python_layout_of(uint32_t version)
{
	uint32_t minor = version >> 16 & 0xff;

	if (sizeof(void *) != 8 || version >> 24 != 3 || minor < HL_PYTHON_OLDEST || minor > HL_PYTHON_NEWEST)
		return NULL;
	return &layouts[minor - HL_PYTHON_OLDEST];
}
