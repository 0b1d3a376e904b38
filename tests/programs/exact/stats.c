/* Prints what heapline_get_stats says before and after some calls. This file is both C89 and C++.
 * With -DBY_DLSYM it does without the header, as existing programs do. */
#include <stdio.h>
#include <stdlib.h>

#ifdef BY_DLSYM
#include <dlfcn.h>
#include <stdint.h>

struct heapline_stats {
	uint64_t allocs, frees;
	int64_t live_bytes, peak_bytes;
};

static int heapline_get_stats(struct heapline_stats *stats)
{
	int (*found)(struct heapline_stats *);

	*(void **)&found = dlsym(RTLD_DEFAULT, "heapline_get_stats");
	return found ? found(stats) : 0;
}
#else
#include <heapline.h>
#endif

static void *volatile blocks[3];

int main(void)
{
	struct heapline_stats before, after;
	int filled = heapline_get_stats(&before);

	blocks[0] = malloc(1000);
	blocks[1] = malloc(100008);
	free(blocks[1]);
	blocks[2] = malloc(24);
	filled += heapline_get_stats(&after);
	if (filled == 2)
		printf("allocs %ld frees %ld live %ld peak %ld\n", (long)(after.allocs - before.allocs),
		       (long)(after.frees - before.frees), (long)(after.live_bytes - before.live_bytes),
		       (long)(after.peak_bytes - before.live_bytes));
	else
		printf("filled %d\n", filled);
	return 0;
}
