/* Has bus errors of its own, and prints what it sees. That, and how it ends, must be the same with heapline.
 */
#include "damage/bus.h"

#include <setjmp.h>
#include <sys/signalfd.h>

static _Thread_local sigjmp_buf back;
static volatile char *bad_page;
static char *alternate_stack;
enum { STACK_SIZE = 1 << 16 };

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	uintptr_t offset = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)alternate_stack;

	CHECK(context);
	churn(1);
	dprintf(1, "signal %d code %d, ours %d, on the alternate stack %d\n", number, info->si_code,
	        info->si_code > 0 ? info->si_addr == bad_page : info->si_pid == getpid(),
	        offset < STACK_SIZE);
	show_mask("in the handler");
	if (info->si_code > 0)
		siglongjmp(back, 1);
}

static void show_action(int number)
{
	struct sigaction action;

	CHECK(sigaction(number, NULL, &action) == 0);
	dprintf(1, "default %d ignored %d flags %x mask BUS %d\n", action.sa_handler == SIG_DFL,
	        action.sa_handler == SIG_IGN, action.sa_flags, sigismember(&action.sa_mask, SIGBUS));
}

static void handle(int flags, int masked)
{
	struct sigaction action = { .sa_sigaction = on_bus_error,
		                    .sa_flags = SA_SIGINFO | flags,
		                    .sa_mask = set_of(masked) };

	CHECK(sigaction(SIGBUS, &action, NULL) == 0);
}

static void fault(void)
{
	for (volatile int round = 0; round < 2; round++) {
		show_action(SIGBUS);
		if (!sigsetjmp(back, 1))
			*bad_page = 1;
		show_mask("after the fault");
	}
}

static void *fault_in_thread(void *unused)
{
	fault();
	return unused;
}

static void handled(void)
{
	handle(0, SIGUSR1);
	fault();
}

static void handled_once(void)
{
	handle((int)SA_RESETHAND, SIGUSR2);
	fault();
}

static void not_deferred(void)
{
	handle(SA_NODEFER, SIGUSR1);
	fault();
	handle(SA_NODEFER, 0);
	fault();
}

static void on_stack(void)
{
	handle(SA_ONSTACK, 0);
	fault();
}

static void after_damage(void)
{
	handle(0, SIGUSR1);
	cut_profile();
	churn(10);
	fault();
}

static void ignored(void)
{
	CHECK(signal(SIGBUS, SIG_IGN) != SIG_ERR && raise(SIGBUS) == 0);
	become("sent_and_fault");
}

static void sent_and_fault(void)
{
	CHECK(kill(getpid(), SIGBUS) == 0);
	fault();
}

static void sent_to_handler(void)
{
	handle(0, SIGUSR1);
	sent_and_fault();
}

static void blocked_fault(void)
{
	handle(0, SIGUSR1);
	change_mask(SIG_BLOCK, SIGBUS);
	fault();
}

static void blocked_worker(void)
{
	handle(0, SIGUSR1);
	change_mask(SIG_BLOCK, 0);
	run_thread(fault_in_thread, NULL);
}

static void worker_that_spares_it(void)
{
	handle(0, SIGUSR1);
	change_mask(SIG_BLOCK, -SIGBUS);
	run_thread(fault_in_thread, NULL);
}

static void unblocked_by_a_jump(void)
{
	handle(0, SIGUSR1);
	if (!sigsetjmp(back, 1)) {
		change_mask(SIG_BLOCK, 0);
		siglongjmp(back, 1);
	}
	fault();
}

static void pending(void)
{
	sigset_t set;

	handle(0, SIGUSR1);
	change_mask(SIG_BLOCK, SIGBUS);
	CHECK(raise(SIGBUS) == 0 && sigpending(&set) == 0 && sigismember(&set, SIGBUS));
	change_mask(SIG_SETMASK, 0);
	show_mask("pending");
	change_mask(SIG_UNBLOCK, SIGBUS);
	fault();
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void waited_for(void)
{
	sigset_t set = set_of(SIGBUS);
	struct signalfd_siginfo info;
	pthread_t thread;
	int number;

	change_mask(SIG_BLOCK, 0);
	CHECK(pthread_create(&thread, NULL, rest, NULL) == 0);
	CHECK(kill(getpid(), SIGBUS) == 0 && sigwait(&set, &number) == 0);
	CHECK(kill(getpid(), SIGBUS) == 0 && read(signalfd(-1, &set, 0), &info, sizeof info) > 0);
	dprintf(1, "%d, then %u\n", number, info.ssi_signo);
}

static void masks_of_other_actions(void)
{
	struct sigaction action = { .sa_handler = _exit, .sa_mask = set_of(0) };

	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	show_action(SIGUSR1);
	CHECK(signal(SIGUSR1, _exit) != SIG_ERR);
	show_action(SIGUSR1);
}

static void invalid_calls(void)
{
	sigset_t set = set_of(0);

	CHECK(sigprocmask(99, &set, NULL) < 0 && errno == EINVAL &&
	      pthread_sigmask(99, &set, NULL) == EINVAL);
	CHECK(sigaction(SIGKILL, &(struct sigaction){ .sa_mask = set }, NULL) < 0 && errno == EINVAL);
	show_action(SIGKILL);
	show_mask("unchanged");
}

static void mask_for_another_program(void)
{
	change_mask(SIG_BLOCK, SIGBUS);
	execle("/bin/grep", "grep", "SigBlk", "/proc/self/status", NULL, (char *[]){ NULL });
	CHECK(!"exec failed");
}

int main(int argc, char **argv)
{
	static const struct bus_case cases[] = {
		BUS_CASE(fault),
		BUS_CASE(handled),
		BUS_CASE(handled_once),
		BUS_CASE(not_deferred),
		BUS_CASE(on_stack),
		BUS_CASE(after_damage),
		BUS_CASE(ignored),
		BUS_CASE(sent_and_fault),
		BUS_CASE(sent_to_handler),
		BUS_CASE(blocked_fault),
		BUS_CASE(blocked_worker),
		BUS_CASE(worker_that_spares_it),
		BUS_CASE(unblocked_by_a_jump),
		BUS_CASE(pending),
		BUS_CASE(waited_for),
		BUS_CASE(masks_of_other_actions),
		BUS_CASE(invalid_calls),
		BUS_CASE(mask_for_another_program),
	};

	bad_page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
	alternate_stack = guarded_stack(STACK_SIZE);
	CHECK(bad_page != MAP_FAILED);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate_stack, .ss_size = STACK_SIZE }, NULL) == 0);
	return run_case(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL);
}
