/* massif_tree.h: the tree of one snapshot of a massif file, from the allocator out to its callers. */
#ifndef HL_WRITE_EXPORT_MASSIF_TREE_H
#define HL_WRITE_EXPORT_MASSIF_TREE_H

#include "report/analyse/view/settings.h"
#include "report/write/callers.h"

#include <stdio.h>

/* A stack that holds more than 0 bytes. */
struct hl_holder {
	uint32_t node;
	uint32_t label; /* for the writer's use */
	int64_t bytes;
};

/* What all trees of a file share. Frames that read the same, as those of a template do, have one label. */
struct hl_massif_trees {
	const struct hl_report_options *options;
	const struct hl_stacks *stacks;
	struct hl_callers callers;
	struct hl_strings texts;
	struct hl_set labels;
	uint32_t *label_ids; /* by frame */
};

struct hl_massif_trees hl_massif_trees_new(const struct hl_report_options *options,
                                           const struct hl_stacks *stacks);
void hl_massif_trees_free(struct hl_massif_trees *trees);

/* It uses the holders up. */
void hl_massif_write_tree(FILE *out, struct hl_massif_trees *trees, struct hl_holder *holders, size_t count);

/* The rest of a line. To ms_print, a '#' anywhere starts a comment, so it becomes a sharp sign. */
void hl_massif_end_line(FILE *out, const char *text);

#endif
