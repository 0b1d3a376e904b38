#include "report/analyse/diff/python_lines.h"

#include "common/sys/strbuf.h"
#include "report/util/path.h"

struct function_key {
	const char *name;
	uint64_t file;
};

struct function {
	struct function_key key;
	size_t lines[2], shared_lines;
};

struct line {
	struct line_key {
		uint32_t function, number;
	} key;
	bool is_on[2];
};

struct hl_python_lines hl_python_lines_new(void)
{
	return (struct hl_python_lines){ HL_SET(struct line_key, struct line),
		                         HL_SET(struct function_key, struct function) };
}

void hl_python_lines_free(struct hl_python_lines *known)
{
	hl_set_clear(&known->lines);
	hl_set_clear(&known->functions);
}

uint64_t hl_python_file_hash(const struct hl_frame *frame)
{
	return frame->file ? hl_hash_string(0, hl_path_source_name(frame->file)) : 0;
}

static struct function_key key_of(const struct hl_frame *frame)
{
	return (struct function_key){ frame->function, hl_python_file_hash(frame) };
}

void hl_python_lines_add(struct hl_python_lines *known, const struct hl_frame *frame, int side)
{
	struct function_key key = key_of(frame);
	uint32_t id = hl_set_add(&known->functions, &key);
	struct function *function = hl_set_at(&known->functions, id);
	struct line *line = hl_set_entry(&known->lines, &(struct line_key){ id, frame->line });

	if (line->is_on[side])
		return;
	line->is_on[side] = true;
	function->lines[side]++;
	function->shared_lines += line->is_on[!side];
}

bool hl_python_lines_agree(const struct hl_python_lines *known, const struct hl_frame *frame)
{
	struct function_key key = key_of(frame);
	uint32_t id = hl_set_find(&known->functions, &key);
	const struct function *function = id ? hl_set_at(&known->functions, id) : NULL;

	return function && function->shared_lines &&
	       (function->shared_lines == function->lines[0] || function->shared_lines == function->lines[1]);
}
