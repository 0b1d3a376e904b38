/* Serves 1,000 requests in 10 s. In the first N, where N is its argument, it fills 64 KiB more of an arena.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STEP = 64 << 10, REQUESTS = 1000 };

int main(int argc, char **argv)
{
	char *arena = mmap(NULL, (size_t)REQUESTS * STEP, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
	                   -1, 0);
	size_t filling = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;

	for (size_t request = 0; request < REQUESTS; request++) {
		void *volatile buffer = malloc(STEP);
		if (request < filling)
			memset(arena + request * STEP, 1, STEP);
		free(buffer);
		usleep(10000);
	}
}
