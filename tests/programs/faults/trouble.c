/* trouble [WHAT]: brings trouble on itself, then allocates from 8,192 stacks. A second thread frees half of
 * the blocks. It makes a 20 MiB peak as well, and checks that errno is never touched. */
#include "stacks.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { LEVELS = 13, BLOCKS = 1 << LEVELS };

static void *blocks[BLOCKS];

static void bring_on(const char *what)
{
	char command;

	if (strcmp(what, "no-permission") == 0) {
		CHECK(chmod("run.csv", 0400) == 0 && chmod("run.hlprof", 0400) == 0 && chmod(".", 0500) == 0);
	} else if (strcmp(what, "wait") == 0) {
		CHECK(write(1, "waiting\n", 8) == 8 && read(0, &command, 1) >= 0);
	}
}

static void *free_half(void *unused)
{
	errno = EDOM;
	for (int i = 0; i < BLOCKS; i += 2)
		free(blocks[i]);
	CHECK(*(volatile int *)&errno == EDOM);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	bring_on(argc > 1 ? argv[1] : "");
	errno = EDOM;
	branch(LEVELS, blocks);
	void *large = malloc(20 << 20);
	KEEP(large);
	free(large);
	CHECK(*(volatile int *)&errno == EDOM);
	CHECK(pthread_create(&thread, NULL, free_half, NULL) == 0 && pthread_join(thread, NULL) == 0);
	return ok();
}
