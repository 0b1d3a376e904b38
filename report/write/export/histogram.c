/* A line for each requested size, with a tab and its calls, as heaptrack_print writes them. */
#include "report/write/exporters.h"

#include "report/write/words.h"

#include <inttypes.h>

int hl_check_histogram(const struct hl_export *file)
{
	if (hl_options_want_moments(file->options))
		return HL_FAIL(file->error, -EINVAL,
		               "the histogram is of the whole run: sizes are not kept for moments");
	const struct hl_view *view = file->view;
	bool has_ranges = false;
	for (uint32_t bucket = HL_EXACT_SIZES + 1; bucket < HL_SIZE_BUCKETS; bucket++)
		has_ranges |= view->data->histograms.sizes[bucket] != 0;
	if (view->data->histograms.lacks_sizes)
		hl_string_list_add(file->remarks,
		                   "the histogram is %s: sizes were not recorded (distr:alloc-size=false)",
		                   view->scope == HL_OF_SUM && !view->comparison ? "not whole" : "empty");
	if (has_ranges)
		hl_string_list_add(file->remarks,
		                   "in the histogram, sizes above %d are rounded up, by less than 1/16",
		                   HL_EXACT_SIZES);
	if (hl_view_is_filtered(view))
		hl_string_list_add(file->remarks,
		                   "the histogram is not filtered: sizes are not recorded for each stack");
	if (hl_view_lacks_profiles(view))
		hl_string_list_add(file->remarks,
		                   "the histogram leaves out the processes that have no profile");
	return 0;
}

int hl_write_histogram(const struct hl_export *file)
{
	const struct hl_profile_data *data = file->view->data;

	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++)
		if (data->histograms.sizes[bucket])
			fprintf(file->out, "%" PRIu64 "\t%" PRId64 "\n", hl_size_bucket_limit(bucket),
			        data->histograms.sizes[bucket]);
	return 0;
}
