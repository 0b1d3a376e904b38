#include "track/sample_filter.h"

uint8_t hl_sample_filter[HL_SAMPLE_FILTER_SIZE] HL_LARGE_BSS;

/* A counter that has overflowed stays full. */
void hl_sample_filter_count(const void *block, int step)
{
	uint8_t *counter = hl_sample_filter_counter(block), count = HL_LOAD(*counter);

	while (count != UINT8_MAX && count + step >= 0 &&
	       !__atomic_compare_exchange_n(counter, &count, (uint8_t)(count + step), true, __ATOMIC_RELAXED,
	                                    __ATOMIC_RELAXED))
		;
}
