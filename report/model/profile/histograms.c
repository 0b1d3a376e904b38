#include "report/model/profile/histograms.h"

#include "report/util/figures.h"
#include "report/util/memory.h"

#include <string.h>

static void drop_reallocs(struct hl_histograms *histograms)
{
	free(histograms->reallocs);
	histograms->reallocs = NULL;
}

void hl_histograms_clear(struct hl_histograms *histograms)
{
	drop_reallocs(histograms);
	memset(histograms->sizes, 0, sizeof histograms->sizes);
}

int64_t *hl_histograms_reallocs(struct hl_histograms *histograms)
{
	if (!histograms->reallocs)
		histograms->reallocs = hl_alloc(HL_REALLOC_JUMPS, sizeof *histograms->reallocs);
	return histograms->reallocs;
}

static void add_counts(int64_t *sum, const int64_t *part, size_t count, int sign)
{
	for (size_t i = 0; i < count; i++)
		sum[i] = hl_sum(sum[i], sign * part[i]);
}

static void add_signed(struct hl_histograms *sum, const struct hl_histograms *part, int sign)
{
	add_counts(sum->sizes, part->sizes, HL_SIZE_BUCKETS, sign);
	if (part->reallocs)
		add_counts(hl_histograms_reallocs(sum), part->reallocs, HL_REALLOC_JUMPS, sign);
	sum->lacks_sizes |= part->lacks_sizes;
	sum->lacks_reallocs |= part->lacks_reallocs;
}

void hl_histograms_add(struct hl_histograms *sum, const struct hl_histograms *part)
{
	add_signed(sum, part, 1);
}

void hl_histograms_subtract(struct hl_histograms *difference, const struct hl_histograms *old)
{
	add_signed(difference, old, -1);
	if (difference->lacks_sizes)
		memset(difference->sizes, 0, sizeof difference->sizes);
	if (difference->lacks_reallocs)
		drop_reallocs(difference);
}
