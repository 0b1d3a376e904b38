/* A requested size, a tab and its calls, as heaptrack_print writes them. The format has no room for remarks.
 */
#include "report/write/exporters.h"

#include "report/analyse/view/checks.h"
#include "report/write/single.h"

#include <inttypes.h>

int hl_check_histogram(struct hl_report *report, struct hl_error *error)
{
	int result = hl_view_check_single(report, "the histogram", error);

	if (result < 0)
		return result;
	if (hl_options_want_moments(&report->options))
		return HL_FAIL(error, -EINVAL,
		               "the histogram is of the whole run: sizes are not kept for moments");
	const struct hl_process *view = hl_single_view(report);
	bool has_ranges = false;
	for (uint32_t bucket = HL_EXACT_SIZES + 1; bucket < HL_SIZE_BUCKETS; bucket++)
		has_ranges |= view->details->histograms.sizes[bucket] != 0;
	if (view->details->histograms.lacks_sizes)
		hl_string_list_add(&report->remarks,
		                   "the histogram is %s: sizes were not recorded (distr:alloc-size=false)",
		                   view->merged && !view->baseline ? "not whole" : "empty");
	if (has_ranges)
		hl_string_list_add(&report->remarks,
		                   "in the histogram, sizes above %d are rounded up, by less than 1/16",
		                   HL_EXACT_SIZES);
	if (view->details->filter.applied)
		hl_string_list_add(&report->remarks,
		                   "the histogram is not filtered: sizes are not recorded for each stack");
	if (view->lacks_profiles || (view->baseline && view->baseline->lacks_profiles))
		hl_string_list_add(&report->remarks,
		                   "the histogram leaves out the processes that have no profile");
	return 0;
}

void hl_write_histogram(struct hl_report *report, FILE *out)
{
	const struct hl_details *details = hl_single_view(report)->details;

	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++)
		if (details->histograms.sizes[bucket])
			fprintf(out, "%" PRIu64 "\t%" PRId64 "\n", hl_size_bucket_limit(bucket),
			        details->histograms.sizes[bucket]);
}
