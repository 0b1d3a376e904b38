/* many COUNT: forks that many workers in turn and ends each with SIGTERM, most before they have any file.
 * Every thousandth has allocated by then. In between, a thread is cancelled in each kind of wait. */
#include "cases/case.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile kept;

static void *wait_in_vain(void *uses_waitid)
{
	siginfo_t info;

	if (uses_waitid)
		waitid(P_ALL, 0, &info, WEXITED);
	else
		waitpid(-1, NULL, 0);
	return NULL;
}

static void cancel_waits(void)
{
	for (long uses_waitid = 0; uses_waitid <= 1; uses_waitid++) {
		pthread_t thread;
		void *result;
		CHECK(pthread_create(&thread, NULL, wait_in_vain, (void *)uses_waitid) == 0);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED);
	}
}

int main(int count, char **words)
{
	int ready[2], status;
	char byte = 0;

	CHECK(count == 2 && pipe(ready) == 0);
	for (int i = 0, workers = atoi(words[1]); i < workers; i++) {
		pid_t pid = fork();
		if (pid == 0) {
			if (i % 1000 == 0 && (kept = malloc(1000)))
				CHECK(write(ready[1], &byte, 1) == 1);
			pause();
		}
		CHECK(pid > 0 && (i % 1000 || read(ready[0], &byte, 1) == 1));
		if (i == workers - 1)
			cancel_waits();
		CHECK(kill(pid, SIGTERM) == 0 && waitpid(pid, &status, 0) == pid && status == SIGTERM);
	}
	return 0;
}
