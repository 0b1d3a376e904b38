/* What the programs about SIGBUS share. Each runs the case that its argument names. */
#ifndef BUS_H
#define BUS_H

#include "cases/case.h"

struct bus_case {
	const char *name;
	void (*run)(void);
};

#define BUS_CASE(function) \
	{ \
		.name = #function, .run = (function) \
	}

/* With no argument, it lists the cases. */
static inline int run_case(const struct bus_case *cases, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (!name) {
			puts(cases[i].name);
		} else if (strcmp(cases[i].name, name) == 0) {
			cases[i].run();
			return ok();
		}
	}
	return name != NULL;
}

/* Without heapline there is no such file. */
static inline void cut_profile(void)
{
	CHECK(truncate("run.hlprof", 0) == 0 || errno == ENOENT);
}

/* All signals if `number` is 0, and all but one if it is negative. */
static inline sigset_t set_of(int number)
{
	sigset_t set;

	CHECK((number > 0 ? sigemptyset : sigfillset)(&set) == 0);
	CHECK(!number || (number > 0 ? sigaddset : sigdelset)(&set, abs(number)) == 0);
	return set;
}

static inline void change_mask(int how, int number)
{
	sigset_t set = set_of(number);

	CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline void show_mask(const char *when)
{
	sigset_t mask;

	CHECK(sigprocmask(SIG_SETMASK, NULL, &mask) == 0);
	dprintf(1, "%s: BUS %d USR1 %d\n", when, sigismember(&mask, SIGBUS), sigismember(&mask, SIGUSR1));
}

static inline void run_thread(void *(*body)(void *), const pthread_attr_t *attributes)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, attributes, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static inline void become(const char *name)
{
	execl("/proc/self/exe", "again", name, NULL);
	CHECK(!"exec failed");
}

#endif
