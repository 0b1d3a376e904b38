/* Allocates with malloc and frees with jemalloc's sdallocx, or with an argument uses mallocx and free. */
#include "cases/case.h"

#include <jemalloc/jemalloc.h>

int main(int argc, char **argv)
{
	(void)argv;
	for (int i = 0; i < 1000; i++) {
		if (argc > 1)
			free(mallocx(100, 0));
		else
			sdallocx(malloc(100), 100, 0);
	}
	return ok();
}
