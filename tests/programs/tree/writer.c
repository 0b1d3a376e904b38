/* writer FILE MODE now|at-exit [thread]: writes a line to FILE. With at-exit, it stays in the stream's
 * buffer. With a thread, heapline keeps its record open. */
#include "cases/case.h"

#include <pthread.h>

static void *volatile block;

static void *allocate(void *unused)
{
	block = malloc(20 << 20); /* large enough for a snapshot of the record */
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(argc >= 4);
	allocate(NULL);
	if (argc > 4)
		CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0 && pthread_join(thread, NULL) == 0);
	FILE *file = fopen(argv[1], argv[2]);

	CHECK(file && fputs("the program's own\n", file) >= 0);
	if (strcmp(argv[3], "now") == 0)
		CHECK(fclose(file) == 0);
	allocate(NULL);
	return 0;
}
