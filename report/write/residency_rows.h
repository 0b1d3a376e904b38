/* residency_rows.h: where the RSS went, as the rows of a table. */
#ifndef HL_WRITE_RESIDENCY_ROWS_H
#define HL_WRITE_RESIDENCY_ROWS_H

#include "report/model/view.h"

enum hl_residency_row {
	HL_ROW_IN_USE,
	HL_ROW_KEPT,
	HL_ROW_MAPPED,
	HL_ROW_SHARED,
	HL_ROW_FILES,
	HL_ROW_OTHER,
	HL_ROW_OWN,
	HL_ROW_ALL,
	HL_RESIDENCY_ROWS
};

/* The highest sample if it is well above the latest, else the latest. */
const struct hl_residency *hl_residency_first_shown(const struct hl_profile_data *data);
/* "at exit", "at 1.250 s". */
struct hl_figure hl_residency_when(const struct hl_view *view, const struct hl_residency *sample);

/* Shared memory has a row only if a sample that is shown has some. */
bool hl_residency_has_row(const struct hl_profile_data *data, enum hl_residency_row row);
extern const char *const hl_residency_labels[HL_RESIDENCY_ROWS];
int64_t hl_residency_bytes(const struct hl_residency *sample, enum hl_residency_row row);
/* A few words beside the row's figure; may be empty. The view must be of a process, as only a process has
 * samples. */
struct hl_figure hl_residency_comment(const struct hl_view *view, const struct hl_residency *sample,
                                      enum hl_residency_row row);

#endif
