/* Library for before_and_after_main. Its constructor runs before a preloaded library's
 * constructor, and its destructor after that library's destructor. */
#include "../case.h"

static void *blocks[4];

FRAME void leak_in_library_constructor(void)
{
	for (int i = 0; i < 4; i++)
		CHECK((blocks[i] = malloc(1007)));
}

__attribute__((constructor)) FRAME void early_library_init(void)
{
	leak_in_library_constructor();
	NO_TAIL();
}

void early_release(int i)
{
	free(blocks[i]);
}

__attribute__((destructor)) static void early_library_fini(void)
{
	free(blocks[2]);
}
