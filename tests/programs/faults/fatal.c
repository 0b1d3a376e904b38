/* fatal BLOCKS LAST: holds that many blocks of 1000 bytes, then one of LAST bytes if that is not 0. It prints
 * what it holds and is killed at once, as by the kernel when it touches the block. */
#include "cases/case.h"

#include <malloc.h>

static size_t held;

static FRAME void hold(size_t size)
{
	void *block = malloc(size);

	CHECK(block);
	held += malloc_usable_size(block);
}

static FRAME void fatal_allocation(size_t size)
{
	hold(size);
	NO_TAIL();
}

int main(int argc, char **argv)
{
	char text[32];

	CHECK(argc == 3);
	for (long left = atol(argv[1]); left > 0; left--)
		hold(1000);
	if (atol(argv[2]))
		fatal_allocation((size_t)atol(argv[2]));
	CHECK(write(1, text, (size_t)snprintf(text, sizeof text, "%zu\n", held)) > 0);
	raise(SIGKILL);
}
