/* Prints the results of calls that heapline hooks. With -DHOOK it is a library that hooks waitpid too. */
#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HOOK

pid_t waitpid(pid_t pid, int *status, int options)
{
	puts("hooked");
	return wait4(pid, status, options, NULL);
}

#else

#if defined(OLD) && defined(__x86_64__)
__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");
#endif

int main(void)
{
	char *words[] = { "./script", NULL };
	const sigset_t *volatile wild = (const sigset_t *)8;
	pid_t child;
	int status = -1, error = posix_spawn(&child, *words, NULL, NULL, words, environ);

	if (!error)
		waitpid(child, &status, 0);
	int result = ppoll(NULL, 0, &(struct timespec){ 0 }, wild);
	printf("%d %d %d %d\n", error, status, result, errno);
}

#endif
