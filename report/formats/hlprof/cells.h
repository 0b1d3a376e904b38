/* cells.h: turns the cells of a profile into costs, by the rules in docs/reference/formats.md. */
#ifndef HL_FORMATS_HLPROF_CELLS_H
#define HL_FORMATS_HLPROF_CELLS_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/details.h"

struct hl_cells {
	struct hl_table table;           /* with the remote parts added, and the peak figures filled in */
	struct hl_profile_header header; /* the one that goes with these cells */
	struct hl_costs total;
	uint32_t *scopes;             /* by index, once someone has set them; or NULL */
	bool at_peak;                 /* they hold more than the header's peak, so this moment is the peak */
	bool peak_moved, frees_moved; /* while they were being read */
};

/* Call before reading any other table. Free cells->table after a failure too. */
int hl_cells_read(struct hl_chunk_file *file, struct hl_cells *cells);

/* The same for the cells of mappings, whose header then has their peak in place of the heap's. */
int hl_cells_read_mappings(struct hl_chunk_file *file, struct hl_cells *cells);

/* Such a cell gives the exact total of a sampled profile, and is a site without costs. */
static inline bool hl_cell_is_totals(const struct hl_cells *cells, const struct hl_cell *cell)
{
	return cell->subject == HL_SUBJECT_TOTALS && cells->header.flags & HL_FLAG_SAMPLED;
}

/* The figures wrap around. */
void hl_cell_add(struct hl_cell *sum, const struct hl_cell *cell);
bool hl_cell_is_possible(const struct hl_cell *cell);
/* All but the peak costs, of a cell that is possible. */
struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell);

/* The site's node is the profile's own, and is not checked. */
struct hl_site hl_cells_site(const struct hl_cells *cells, size_t index);

#endif
