/* A parent with a steady heap, and a child that fills a cache at once and then leaks slowly. The leak and a
 * restless batch get their memory on one line. */
#include "cases/case.h"

static FRAME void *obtain(size_t size)
{
	void *block = malloc(size);

	KEEP(block);
	return block;
}

static FRAME void fill_cache(void)
{
	for (int i = 0; i < 40000; i++)
		LEAK(1000);
}

static FRAME void leak_session(void)
{
	KEEP(obtain(100));
}

static FRAME void fill_batch(int request)
{
	static void *batch[8];

	batch[request % 8] = obtain(2000);
	for (int i = 0; request % 8 == 7 && i < 8; i++)
		free(batch[i]);
}

int main(void)
{
	if (fork()) {
		LEAK(100 << 20);
		return wait(NULL) < 0;
	}
	fill_cache();
	for (int request = 0; request < 64; request++) {
		leak_session();
		fill_batch(request);
		usleep(20000);
	}
	return 0;
}
