/* footprint.h: how the program's private memory divides at the highest sample of its RSS. Files, shared
 * memory and heapline's own are no part of it. */
#ifndef HL_MODEL_FOOTPRINT_H
#define HL_MODEL_FOOTPRINT_H

#include "report/model/process.h"
#include "report/model/profile/data.h"
#include "report/model/stacks.h"

enum hl_part {
	HL_PART_HEAP,
	HL_PART_ESTIMATED,
	HL_PART_SPARE,
	HL_PART_HEADERS,
	HL_PART_INHERITED,
	HL_PART_STATIC,
	HL_PART_UNEXPLAINED,
	HL_PART_COUNT
};

extern const struct hl_part_row {
	const char *key;   /* in the JSON */
	const char *words; /* follow a size */
	const char *label; /* of a table's row */
	bool is_explained; /* it has a line of code, or is the allocator's */
} hl_part_rows[HL_PART_COUNT];

/* All zero without a sample. */
struct hl_footprint {
	int64_t parts[HL_PART_COUNT];
	int64_t private_bytes; /* the sum of the parts */
	int64_t shared_bytes;  /* resident shared memory at the same instant */
};

/* `data` is of the whole run, and not filtered. */
struct hl_footprint hl_footprint_of(const struct hl_process *process, const struct hl_profile_data *data,
                                    const struct hl_stacks *stacks);
/* Leaves out what a child inherited, as all sums do. */
void hl_footprint_add(struct hl_footprint *sum, const struct hl_footprint *footprint);
int64_t hl_footprint_explained(const struct hl_footprint *footprint);

/* Whether the heap's blocks leave so much of it that people should see the division. */
bool hl_footprint_is_noteworthy(const struct hl_footprint *footprint);

/* The peak of the process's estimated pages if they matter beside its heap, or else 0. */
int64_t hl_process_pages(const struct hl_process *process);
/* What processes are ranked by: the peak heap plus hl_process_pages. */
int64_t hl_process_weight(const struct hl_process *process);

#endif
