/* cells.h: turns the cells of a profile into costs, by the rules in docs/reference/formats.md. */
#ifndef HL_FORMATS_HLPROF_CELLS_H
#define HL_FORMATS_HLPROF_CELLS_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/site_table.h"

/* The cells of one space. */
struct hl_cells {
	enum hl_space space;
	struct hl_table table;           /* with the remote parts added, and the peak figures filled in */
	struct hl_profile_header header; /* as it was when these cells were read */
	struct hl_costs total;
	uint32_t *scopes;             /* by index, once the threads have been read; or NULL */
	bool at_peak;                 /* they hold more than the header's peak, so this moment is the peak */
	bool peak_moved, frees_moved; /* while they were being read */
};

/* Call before reading the tables that cells refer to. Free cells->table after a failure too. */
int hl_cells_read(struct hl_chunk_file *file, enum hl_space space, struct hl_cells *cells);

/* Only the heap is ever sampled. */
static inline bool hl_cells_are_sampled(const struct hl_cells *cells)
{
	return cells->space == HL_SPACE_HEAP && cells->header.flags & HL_FLAG_SAMPLED;
}

/* Such a cell gives the exact total of a sampled profile, and is a site without costs. */
static inline bool hl_cell_is_totals(const struct hl_cells *cells, const struct hl_cell *cell)
{
	return cell->subject == HL_SUBJECT_TOTALS && hl_cells_are_sampled(cells);
}

bool hl_cell_is_possible(const struct hl_cell *cell);
/* All but the held costs, of a cell that is possible. */
struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell);

/* The site's node is the profile's own, and is not checked. */
struct hl_site hl_cells_site(const struct hl_cells *cells, size_t index);

#endif
