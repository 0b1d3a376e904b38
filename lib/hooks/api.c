/* The functions of heapline.h. */
#define HEAPLINE_BUILDING
#include "heapline.h"

#include "control/start.h"
#include "track/totals.h"

HL_EXPORT int heapline_get_stats(struct heapline_stats *stats)
{
	struct hl_record record;

	if (!stats || hl_start() == HL_MODE_OFF)
		return 0;
	hl_totals_count(&record);
	*stats = (struct heapline_stats){ record.allocs, record.frees, (int64_t)record.live_bytes,
		                          (int64_t)record.peak_bytes };
	return 1;
}
