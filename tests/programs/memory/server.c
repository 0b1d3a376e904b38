/* server REQUESTS [wait]: fills a cache of 40 MiB, keeps a ring buffer, and leaks 100 bytes for each request.
 * Its log doubles as it grows, and is freed at the end like the cache. Every 20th request leaks a mapping. */
#include "cases/case.h"

#include <sys/mman.h>

enum { CACHE_BLOCKS = 320, CACHE_BLOCK = 128 << 10, RING = 64 };

static void *cache[CACHE_BLOCKS], *ring[RING];
static char *request_log;

static FRAME void fill_cache(int request)
{
	if (request < CACHE_BLOCKS)
		cache[request] = malloc(CACHE_BLOCK);
}

static FRAME void remember_in_ring(int request)
{
	static unsigned seed;

	free(ring[request % RING]);
	ring[request % RING] = malloc(1000 + (size_t)rand_r(&seed) % 30000);
}

static FRAME void leak_session(void)
{
	LEAK(100);
}

static FRAME void append_to_log(int request)
{
	if (!(request & (request - 1)))
		request_log = realloc(request_log, 16 * (size_t)request + 1);
}

static FRAME void leak_mapping(void)
{
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

int main(int argc, char **argv)
{
	char byte;

	for (int request = 0; request < atoi(argv[1]); request++) {
		fill_cache(request);
		remember_in_ring(request);
		leak_session();
		append_to_log(request);
		if (request % 20 == 0)
			leak_mapping();
		usleep(500);
	}
	if (argc > 2)
		CHECK(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) >= 0);
	for (int i = 0; i < CACHE_BLOCKS; i++)
		free(cache[i]);
	free(request_log);
	return 0;
}
