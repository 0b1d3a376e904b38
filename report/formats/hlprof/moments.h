/* moments.h: turns the moments of a profile into a history, by the rules in docs/reference/formats.md. */
#ifndef HL_FORMATS_HLPROF_MOMENTS_H
#define HL_FORMATS_HLPROF_MOMENTS_H

#include "common/format/moment.h"
#include "report/formats/hlprof/cells.h"

enum { HL_CHANGE_LIMIT = 1 << 27 };

_Static_assert(HL_LARGEST_HISTORY / (1 + HL_MOMENT_FIELDS) <= HL_CHANGE_LIMIT, "the library can write more");

struct hl_moments {
	struct hl_table entries; /* only those that follow one from another, by time */
	struct hl_table pieces;
	bool is_cut; /* there are later ones, which cannot be used */
};

/* Call before reading the cells. Free the moments after a failure too. */
int hl_moments_read(struct hl_chunk_file *file, struct hl_moments *moments);
void hl_moments_free(struct hl_moments *moments);

/* The changes have the profile's own nodes, as the cells do. */
int hl_moments_decode(const struct hl_chunk_file *file, const struct hl_moments *moments,
                      const struct hl_cells cells[HL_SPACE_COUNT], struct hl_history *history);

#endif
