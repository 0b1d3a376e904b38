/* Sends stderr through a pipe to a child, and execs. At exit it closes stderr and waits for the child. */
#include "hazard.h"

static void close_and_wait(void)
{
	CHECK(close(2) == 0 && wait(NULL) > 0);
}

int main(int argc, char **argv)
{
	int ends[2];
	char byte;

	if (argc > 1) {
		CHECK(atexit(close_and_wait) == 0);
		after_hazard();
		return ok();
	}
	CHECK(pipe(ends) == 0);
	if (fork() == 0) {
		close(ends[1]);
		while (read(ends[0], &byte, 1) > 0)
			continue;
		_exit(0);
	}
	CHECK(dup2(ends[1], 2) == 2 && close(ends[1]) == 0);
	return execl(argv[0], argv[0], "again", (char *)NULL);
}
