/* One thread starts CHILDREN children, while the handler that reaps them interrupts the mallocs of another,
 * whose stacks are all new. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { CHILDREN = 1000, DEPTH = 24 };

static void *volatile kept;
static volatile int side, is_done;

static void reap(int number)
{
	(void)number;
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
}

static __attribute__((noinline)) void descend(unsigned path, int depth)
{
	if (!depth) {
		free(kept = malloc(8));
	} else if (path & 1) {
		descend(path >> 1, depth - 1);
		side = 1;
	} else {
		descend(path >> 1, depth - 1);
		side = 2;
	}
}

static void *allocate(void *unused)
{
	for (unsigned path = 0; !is_done; path++)
		descend(path, DEPTH);
	return unused;
}

int main(void)
{
	pthread_t thread;
	sigset_t blocked;

	signal(SIGCHLD, reap);
	pthread_create(&thread, NULL, allocate, NULL);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	for (int i = 0; i < CHILDREN; i++)
		posix_spawn(NULL, "/bin/true", NULL, NULL, (char *[]){ "true", NULL }, (char *[]){ NULL });
	is_done = 1;
	pthread_join(thread, NULL);
	while (wait(NULL) > 0)
		continue;
}
