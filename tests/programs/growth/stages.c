/* Three stages each grow for two seconds and free all that they took. Only tick leaks. A cache is full after
 * the first stage, and from then on each new entry takes the place of an old one. Include own_clock.h. */
#include "cases/case.h"

enum { STEPS = 100 };

static FRAME void tick(void)
{
	LEAK(1000);
	usleep(20000);
}

static FRAME void remember(int step)
{
	static void *cache[STEPS];

	free(cache[step]);
	cache[step] = malloc(50000);
}

#define STAGE(name, size) \
	static FRAME void name(void) \
	{ \
		void *blocks[STEPS]; \
		for (int i = 0; i < STEPS; i++) { \
			blocks[i] = malloc(size); \
			KEEP(blocks[i]); \
			remember(i); \
			tick(); \
		} \
		for (int i = 0; i < STEPS; i++) \
			free(blocks[i]); \
	}
STAGE(load, 100000)
STAGE(solve, 300000)
STAGE(output, 200000)

int main(void)
{
	load();
	solve();
	output();
	return 0;
}
