/* export.h: what the writer of an output format is given. write/exporters.h has the table of formats. */
#ifndef HL_FORMATS_EXPORT_H
#define HL_FORMATS_EXPORT_H

#include "report/model/view.h"

#include <stdio.h>

struct hl_report;
struct hl_report_options;

struct hl_export {
	FILE *out; /* NULL for a checker. The caller looks for write errors */
	const char *path;
	const char *kind; /* what messages call the file, such as "the flame graph" */
	const struct hl_report_options *options;
	/* Most formats hold one view, which has data, and get no report. The others open views themselves. */
	const struct hl_view *view;
	struct hl_report *report;
	enum hl_cost cost; /* for a format that shows one cost */
	/* lines for stderr, on what the file leaves out and cannot say itself */
	struct hl_string_list *remarks;
	struct hl_error *error;
};

/* Returns 0, or a negative errno after which the file is not kept. A format's checker has this type too. It
 * runs before any file is written, and refuses what the format cannot hold. */
typedef int hl_writer(const struct hl_export *file);

#endif
