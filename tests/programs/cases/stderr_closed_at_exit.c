/* An atexit handler closes stdout and stderr, as many command-line tools do. In a child,
 * a data file then takes over descriptor 2; no closing message may land in it. */
#include "case.h"

static int data_file = -1;

FRAME void leak_after_stderr_closed(void)
{
	LEAK(1006);
}

FRAME void close_streams(void)
{
	fclose(stdout);
	fclose(stderr);
	if (data_file >= 0)
		dup2(data_file, 2);
	else
		leak_after_stderr_closed();
	NO_TAIL();
}

int main(void)
{
	int file = memfd_create("data", 0);
	CHECK(file >= 0 && atexit(close_streams) == 0);
	pid_t pid = fork();
	if (pid == 0) {
		data_file = file;
		churn(100);
		exit(0);
	}
	expect_exit(pid, 0);
	CHECK(lseek(file, 0, SEEK_END) == 0);
	return ok();
}
