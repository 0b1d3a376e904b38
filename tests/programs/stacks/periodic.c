/* periodic PERIOD SIZE ROUNDS: each round makes PERIOD allocations of SIZE bytes: one that leaks, one that
 * lives until the peak, and temporary ones. */
#include "cases/case.h"

FRAME void leaked_site(size_t size)
{
	LEAK(size);
}

FRAME void *held_site(size_t size, void *next)
{
	void **block = malloc(size);

	*block = next;
	return block;
}

FRAME void temporary_site(size_t size)
{
	void *block = malloc(size);

	KEEP(block);
	free(block);
}

int main(int count, char **arguments)
{
	CHECK(count == 4);
	size_t period = (size_t)atol(arguments[1]), size = (size_t)atol(arguments[2]);
	void **held = NULL;

	for (long round = atol(arguments[3]); round > 0; round--) {
		leaked_site(size);
		held = held_site(size, held);
		for (size_t i = 2; i < period; i++)
			temporary_site(size);
	}
	while (held) {
		void **next = *held;
		free(held);
		held = next;
	}
	return ok();
}
