/* A timer's handler acts whenever it has interrupted heapline itself: it allocates, jumps away, forks or
 * exits. Natively there is nothing to interrupt, and the loop just ends. */
#include "hazard.h"

#include <link.h>
#include <setjmp.h>
#include <sys/time.h>

/* The rounds let heapline store the loop's stack, so that it is not interrupted while it holds a lock. */
enum { TIMES = 200, SETTLING_ROUNDS = 10 };

static uintptr_t library_start, library_size;
static const char *action;
static volatile int times, is_child;
static volatile long rounds, next_round = SETTLING_ROUNDS;
static sigjmp_buf loop;

static int find_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "libheapline"); i++) {
		if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
			library_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
			library_size = object->dlpi_phdr[i].p_memsz;
		}
	}
	return 0;
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	if ((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] - library_start >= library_size ||
	    times == TIMES || rounds < next_round)
		return;
	times++;
	next_round = rounds + SETTLING_ROUNDS;
	if (strcmp(action, "allocate") == 0) {
		churn(1);
	} else if (strcmp(action, "jump") == 0) {
		siglongjmp(loop, 1);
	} else if (strcmp(action, "fork") == 0) {
		pid_t pid = fork();
		is_child = pid == 0;
		if (!is_child)
			expect_exit(pid, 0);
	} else if (times == TIMES) {
		_exit(ok());
	}
}

int main(int argc, char **argv)
{
	struct sigaction handler = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct itimerval often = { { 0, 500 }, { 0, 500 } };

	CHECK(argc == 2);
	action = argv[1];
	dl_iterate_phdr(find_library, NULL);
	churn(1);
	if (strcmp(action, "exit") == 0)
		after_hazard();
	CHECK(sigaction(SIGALRM, &handler, NULL) == 0);
	if (!sigsetjmp(loop, 1))
		CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
	for (; library_size && times < TIMES && !is_child; rounds++)
		churn(1);
	if (strcmp(action, "exit") != 0)
		after_hazard();
	if (is_child)
		_exit(0);
	fprintf(stderr, "allocated %ld\n", rounds + 2 + (strcmp(action, "allocate") == 0 ? TIMES : 0));
	return ok();
}
