/* Frees and resizes blocks that heapline never saw allocated, at addresses where it has seen others. */
#include "hazard.h"

void *__libc_malloc(size_t size);

int main(void)
{
	churn(61);
	for (int i = 0; i < 61; i++)
		free(__libc_malloc(16 + (size_t)i * 40));
	free(__libc_malloc(10 << 20));
	free(realloc(__libc_malloc(100), 200));
	after_hazard();
	return ok();
}
