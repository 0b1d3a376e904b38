#include "report/write/mtag_check.h"

#include "report/write/single.h"

int hl_mtag_check_view(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_details *details = hl_single_view(report)->details;
	bool has_snapshot = details && details->threading->mtag.is_there;

	if (has_snapshot && details->filter.applied)
		return HL_FAIL(error, -ENODATA, "a filter needs call stacks, and malloc-tag records none");
	if (has_snapshot && !hl_details_know(details, HL_COST_ALLOCATED_BYTES))
		return HL_FAIL(error, -ENODATA, "%s cannot be of the peak: malloc-tag records none", kind);
	return hl_view_check_sites(report, kind, error);
}
