/* python_lines.h: tells the Python functions whose lines are the same in two runs. A Python file has no
 * build ID. But if a function's lines have moved, each run has some line of it that the other lacks. */
#ifndef HL_ANALYSE_DIFF_PYTHON_LINES_H
#define HL_ANALYSE_DIFF_PYTHON_LINES_H

#include "report/model/stacks.h"

struct hl_python_lines {
	struct hl_set lines, functions;
};

struct hl_python_lines hl_python_lines_new(void);
void hl_python_lines_free(struct hl_python_lines *known);

/* `side` is 0 or 1. */
void hl_python_lines_add(struct hl_python_lines *known, const struct hl_frame *frame, int side);
bool hl_python_lines_agree(const struct hl_python_lines *known, const struct hl_frame *frame);

/* A hash of the name of the frame's file, without the folder, which differs between checkouts. */
uint64_t hl_python_file_hash(const struct hl_frame *frame);

#endif
