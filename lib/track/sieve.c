#include "track/sieve.h"

#include "common/bulky.h"

uint8_t hl_sieve[HL_SIEVE_SIZE] HL_BULKY;

/* A counter that was once full stays so. */
static void change(const void *block, int step)
{
	uint8_t *counter = hl_sieve_counter(block), count = HL_LOAD(*counter);

	while (count != UINT8_MAX && count + step >= 0 &&
	       !__atomic_compare_exchange_n(counter, &count, (uint8_t)(count + step), true, __ATOMIC_RELAXED,
	                                    __ATOMIC_RELAXED))
		;
}

void hl_sieve_add(const void *block)
{
	change(block, 1);
}

void hl_sieve_remove(const void *block)
{
	change(block, -1);
}
