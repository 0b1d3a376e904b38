/* massif_tree.h: the tree of one snapshot of a massif file, from the allocator out to its callers. */
#ifndef HL_WRITE_MASSIF_TREE_H
#define HL_WRITE_MASSIF_TREE_H

#include "report/analyse/settings.h"
#include "report/model/fold.h"

#include <stdio.h>

/* A stack that holds more than 0 bytes. */
struct hl_holder {
	uint32_t node;
	int64_t bytes;
};

/* It uses the holders up. `past_startup` is as hl_single_past_startup gives it. */
void hl_massif_write_tree(FILE *out, struct hl_fold *past_startup, const struct hl_report_options *options,
                          struct hl_holder *holders, size_t count);

/* The rest of a line. To ms_print, a '#' anywhere starts a comment, so it becomes a sharp sign. */
void hl_massif_end_line(FILE *out, const char *text);

#endif
