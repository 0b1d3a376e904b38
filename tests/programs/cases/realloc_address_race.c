/* Four threads share one arena, so an address given up by realloc or free goes straight
 * to another thread. Recording the release too late loses or invents live blocks. */
#include "case.h"
#include <malloc.h>

FRAME void leak_amid_address_reuse(int keep)
{
	void *moved = malloc(1100), *other = malloc(1100);
	CHECK(moved && other && (moved = realloc(moved, 2500)));
	free(moved);
	if (!keep)
		free(other);
}

FRAME void *reuse_worker(void *arg)
{
	for (int i = 0; i < 20000; i++)
		leak_amid_address_reuse(i % 4 == 0);
	return arg;
}

int main(void)
{
	pthread_t t[4];
	mallopt(M_ARENA_MAX, 1);
	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&t[i], NULL, reuse_worker, NULL) == 0);
	for (int i = 0; i < 4; i++)
		CHECK(pthread_join(t[i], NULL) == 0);
	return ok();
}
