/* Truncates its own profile, so that heapline faults in each place where SIGBUS is blocked or not its own. */
#include "damage/bus.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static sem_t done;

static void plain(void)
{
	churn(100);
	cut_profile();
	errno = EDOM;
	churn(100);
	CHECK(errno == EDOM);
	show_mask("after");
}

static void *plain_thread(void *unused)
{
	plain();
	return unused;
}

static void all_blocked(void)
{
	change_mask(SIG_SETMASK, 0);
	plain();
}

static void blocked_alone(void)
{
	change_mask(SIG_BLOCK, SIGBUS);
	plain();
}

static void system_v(void)
{
	CHECK(sighold(SIGBUS) == 0);
	plain();
	CHECK(sigrelse(SIGBUS) == 0);
	show_mask("released");
}

static void bsd(void)
{
	int before = sigblock(~0);

	plain();
	dprintf(1, "%x\n", sigsetmask(before));
	show_mask("restored");
}

static void worker(void)
{
	change_mask(SIG_BLOCK, 0);
	run_thread(plain_thread, NULL);
}

static void thread_attribute(void)
{
	pthread_attr_t attributes;
	sigset_t set = set_of(SIGBUS);

	CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setsigmask_np(&attributes, &set) == 0);
	run_thread(plain_thread, &attributes);
}

static void on_timer(union sigval unused)
{
	(void)unused;
	plain();
	sem_post(&done);
}

static void timer_thread(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer };
	timer_t timer;

	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL) == 0);
	CHECK(sem_wait(&done) == 0);
}

static void *cut_and_end(void *tid)
{
	churn(10);
	cut_profile();
	*(int *)tid = gettid();
	sem_post(&done);
	return NULL;
}

/* A detached thread on the program's own stack frees its TLS itself, with all signals blocked. */
static void end_of_thread(void)
{
	enum { SIZE = 1 << 20 };
	pthread_attr_t attributes;
	pthread_t thread;
	int tid;

	CHECK(pthread_attr_init(&attributes) == 0);
	CHECK(pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0);
	CHECK(pthread_attr_setstack(&attributes, guarded_stack(SIZE), SIZE) == 0);
	CHECK(pthread_create(&thread, &attributes, cut_and_end, &tid) == 0 && sem_wait(&done) == 0);
	while (tgkill(getpid(), tid, 0) == 0)
		usleep(1000);
}

static void on_signal(int number)
{
	(void)number;
	plain();
}

static void handler_mask(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_mask = set_of(0) };

	CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

/* Returns a mask that lets only the pending signal through. */
static const sigset_t *make_pending(void)
{
	static sigset_t set;

	set = set_of(-SIGUSR1);
	change_mask(SIG_BLOCK, SIGUSR1);
	CHECK(signal(SIGUSR1, on_signal) != SIG_ERR && raise(SIGUSR1) == 0);
	return &set;
}

static void in_sigsuspend(void)
{
	CHECK(sigsuspend(make_pending()) < 0 && errno == EINTR);
}

static void in_ppoll(void)
{
	CHECK(ppoll(NULL, 0, NULL, make_pending()) < 0 && errno == EINTR);
}

static void in_pselect(void)
{
	CHECK(pselect(0, NULL, NULL, NULL, NULL, make_pending()) < 0 && errno == EINTR);
}

static void in_epoll_pwait(void)
{
	struct epoll_event event;

	CHECK(epoll_pwait(epoll_create1(0), &event, 1, -1, make_pending()) < 0 && errno == EINTR);
}

static void inherited_mask(void)
{
	change_mask(SIG_BLOCK, SIGBUS);
	become("plain");
}

static void failed_exec(void)
{
	change_mask(SIG_BLOCK, 0);
	CHECK(signal(SIGBUS, SIG_IGN) != SIG_ERR && execl("/", "folder", NULL) < 0);
	plain();
}

static void own_handler(void)
{
	CHECK(signal(SIGBUS, _exit) != SIG_ERR);
	plain();
}

static void reset_to_default(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	plain();
}

static void at_exit(void)
{
	uint64_t all = UINT64_MAX;

	CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all) == 0);
	cut_profile();
}

static void no_room_for_data(void)
{
	churn(100);
	CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){ 4096, RLIM_INFINITY }) == 0);
	plain();
}

int main(int argc, char **argv)
{
	static const struct bus_case cases[] = {
		BUS_CASE(plain),
		BUS_CASE(all_blocked),
		BUS_CASE(blocked_alone),
		BUS_CASE(system_v),
		BUS_CASE(bsd),
		BUS_CASE(worker),
		BUS_CASE(thread_attribute),
		BUS_CASE(timer_thread),
		BUS_CASE(end_of_thread),
		BUS_CASE(handler_mask),
		BUS_CASE(in_sigsuspend),
		BUS_CASE(in_ppoll),
		BUS_CASE(in_pselect),
		BUS_CASE(in_epoll_pwait),
		BUS_CASE(inherited_mask),
		BUS_CASE(failed_exec),
		BUS_CASE(own_handler),
		BUS_CASE(reset_to_default),
		BUS_CASE(at_exit),
		BUS_CASE(no_room_for_data),
	};

	CHECK(sem_init(&done, 0, 0) == 0);
	return run_case(cases, sizeof cases / sizeof *cases, argc > 1 ? argv[1] : NULL);
}
