/* Allocates through a function with the name of some library's wrapper of malloc. */
#include <stdlib.h>

#ifndef WRAPPER
#define WRAPPER xmalloc
#endif

static void *volatile kept;

static void WRAPPER(size_t size)
{
	kept = malloc(size);
}

int main(void)
{
	WRAPPER(1 << 20);
	return 0;
}
