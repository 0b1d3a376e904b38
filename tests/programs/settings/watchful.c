/* watchful HOW: leaks a block and ends with status 7, while it watches for any sign of a child. A sign is
 * printed, or changes the status. HOW is exit, _exit, handler, ignore (SIGCHLD) or clobber (its environment
 * and its folder). */
#include "cases/case.h"

#include <signal.h>

static void on_child(int number)
{
	_exit(number);
}

static void on_request(int number)
{
	(void)number;
	_exit(7);
}

static void *reap(void *unused)
{
	while (waitpid(-1, NULL, WNOHANG) < 0)
		usleep(100);
	CHECK(write(STDOUT_FILENO, "a child\n", 8) == 8);
	return unused;
}

static FRAME void leak(void)
{
	KEEP(malloc(5000));
}

int main(int argc, char **argv)
{
	pthread_t reaper;

	CHECK(argc == 2 && pthread_create(&reaper, NULL, reap, NULL) == 0);
	signal(SIGCHLD, strcmp(argv[1], "ignore") == 0 ? SIG_IGN : on_child);
	signal(SIGUSR1, on_request);
	leak();
	printf("buffered\n");
	if (strcmp(argv[1], "clobber") == 0) {
		for (char **entry = environ; *entry; entry++)
			memset(*entry, 'x', strlen(*entry));
		CHECK(chdir("/") == 0);
	}
	if (strcmp(argv[1], "_exit") == 0)
		_exit(7);
	if (strcmp(argv[1], "handler") == 0)
		raise(SIGUSR1);
	return 7;
}
