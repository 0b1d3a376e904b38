/* Sets the action of SIGUSR1 in every way, and prints what it then sees. That must be the same with heapline.
 */
#include "cases/case.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);

static volatile sig_atomic_t calls, value, blocks_itself, blocks_other;
static int wake_pipe[2];

static void plain(int number)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	blocks_itself = sigismember(&mask, number);
	blocks_other = sigismember(&mask, SIGUSR2);
	calls++;
}

static FRAME void with_info(int number, siginfo_t *info, void *context)
{
	CHECK(context);
	LEAK(1000);
	value = info->si_value.sival_int;
	plain(number);
}

static const char *name_of(sighandler_t handler)
{
	return handler == SIG_DFL    ? "default"
	       : handler == SIG_IGN  ? "ignore"
	       : handler == SIG_HOLD ? "hold"
	       : handler == SIG_ERR  ? "error"
	       : handler == plain    ? "plain"
	                             : "other";
}

static void show(const char *step)
{
	const int flags = (int)(SA_SIGINFO | SA_RESTART | SA_RESETHAND | SA_NODEFER | SA_ONSTACK);
	struct sigaction action;

	CHECK(sigaction(SIGUSR1, NULL, &action) == 0);
	dprintf(1, "%s: %s flags %x mask %d%d; calls %d value %d blocked %d%d\n", step,
	        action.sa_sigaction == with_info ? "with_info" : name_of(action.sa_handler),
	        action.sa_flags & flags, sigismember(&action.sa_mask, SIGUSR1),
	        sigismember(&action.sa_mask, SIGUSR2), calls, value, blocks_itself, blocks_other);
}

static void try(const char *step, sighandler_t old)
{
	dprintf(1, "was %s\n", name_of(old));
	show(step);
	errno = EDOM;
	sigqueue(getpid(), SIGUSR1, (union sigval){ .sival_int = 42 });
	CHECK(errno == EDOM);
	show("then");
}

static void wake(int number)
{
	CHECK(write(wake_pipe[1], &number, 1) == 1);
}

/* The child signals once its parent sleeps in read. */
static void try_read(const char *step)
{
	char path[64], status[512], byte;
	pid_t parent = getpid(), child;

	CHECK(pipe(wake_pipe) == 0);
	snprintf(path, sizeof path, "/proc/%d/stat", parent);
	if ((child = fork()) == 0) {
		for (char state = 0; state != 'S'; state = strrchr(status, ')')[2]) {
			FILE *file = fopen(path, "r");
			CHECK(file && fgets(status, sizeof status, file) && fclose(file) == 0);
		}
		_exit(kill(parent, SIGUSR1));
	}
	dprintf(1, "%s: read gives %zd\n", step, read(wake_pipe[0], &byte, 1));
	expect_exit(child, 0);
}

static void try_exec(const char *program, int borrows_memory)
{
	/* NOLINTBEGIN(clang-analyzer-*): Python's subprocess does the same */
	pid_t child = borrows_memory ? vfork() : fork();

	if (child == 0) {
		if (borrows_memory > 1)
			signal(SIGUSR1, SIG_DFL);
		/* NOLINTEND(clang-analyzer-*) */
		execl(program, program, "after exec", NULL);
		_exit(1);
	}
	expect_exit(child, 0);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = with_info, .sa_flags = SA_SIGINFO | SA_RESTART }, old;

	show(argc > 1 ? argv[1] : "at start");
	if (argc > 1)
		return 0;
	try("signal", signal(SIGUSR1, plain));
	sigaddset(&action.sa_mask, SIGUSR2);
	CHECK(sigaction(SIGUSR1, &action, &old) == 0);
	try("sigaction", old.sa_handler);
	action.sa_flags = (int)(SA_SIGINFO | SA_RESETHAND | SA_NODEFER);
	CHECK(sigaction(SIGUSR1, &action, &action) == 0);
	try("once", action.sa_handler);
	try("sysv_signal", sysv_signal(SIGUSR1, plain));
	try("bsd_signal", bsd_signal(SIGUSR1, plain));
	try("ssignal", ssignal(SIGUSR1, plain));
	try("bad", signal(SIGUSR1, SIG_ERR));
	try("hold", sigset(SIGUSR1, SIG_HOLD));
	try("sigset", sigset(SIGUSR1, plain));
	signal(SIGUSR1, wake);
	try_read("restarting");
	siginterrupt(SIGUSR1, 1);
	try_read("interrupting");
	try("after siginterrupt", signal(SIGUSR1, plain));
	for (int how = 0; how < 3; how++)
		try_exec(argv[0], how);
	try("after children", SIG_DFL);
	CHECK(sigignore(SIGUSR1) == 0);
	for (int how = 0; how < 3; how++)
		try_exec(argv[0], how);
	execl("/", "/", NULL);
	try("after a failed exec", SIG_DFL);
	execl(argv[0], argv[0], "at last", NULL);
	return 1;
}
