/* Built against an installed heapline.h. 1000 is also the block's usable size. */
#include <heapline.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	HEAPLINE_SCOPE("packaged");
	void *volatile block = malloc(1000);
	struct heapline_stats stats;

	if (heapline_get_stats(&stats))
		printf("%ld bytes\n", (long)stats.live_bytes);
	else
		puts("not recording");
	free(block);
	return 0;
}
