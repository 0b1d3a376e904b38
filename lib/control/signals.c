#include "control/signals.h"

#include "base/settings.h"
#include "base/symbols.h"
#include "common/sys.h"
#include "control/dumper.h"
#include "control/mode.h"

enum { LAST_SIGNAL = 64, FIRST_OF_GLIBC = 32 };
/* The kernel's flags may differ from the program's in these. */
#define ADAPTED_FLAGS ((int)(SA_SIGINFO | SA_RESETHAND | SA_RESTART | SA_ONSTACK))

typedef void (*handler)(int number, siginfo_t *info, void *context);
#define DEFAULT ((handler)(void (*)(void))SIG_DFL)
#define IGNORE ((handler)(void (*)(void))SIG_IGN)

static int (*real_sigaction)(int number, const struct sigaction *action, struct sigaction *old);
static uint64_t installed;

/* The program's. The kernel keeps the mask. */
static struct own_action {
	handler function;
	int flags;
} actions[LAST_SIGNAL + 1];

bool hl_signal_dumps(int number)
{
	return number >= 1 && number <= LAST_SIGNAL && HL_ACQUIRE(installed) & HL_SIGNAL_BIT(number);
}

static bool is_function(handler function)
{
	return function != DEFAULT && function != IGNORE;
}

/* A child of vfork has signal actions of its own, but its parent's memory. */
static bool owns_memory(void)
{
	return !hl_current.pid || hl_current.pid == hl_sys_getpid();
}

static void restart_calls(int number)
{
	struct sigaction action;

	if (real_sigaction(number, NULL, &action) == 0) {
		action.sa_flags |= SA_RESTART;
		real_sigaction(number, &action, NULL);
	}
}

static HL_NOINLINE handler dump_and_choose(int number)
{
	struct own_action *own = &actions[number];
	handler function = HL_ACQUIRE(own->function);
	int saved_errno = errno;

	if (is_function(function) && HL_LOAD(own->flags) & SA_RESETHAND && owns_memory()) {
		function = __atomic_exchange_n(&own->function, DEFAULT, __ATOMIC_ACQ_REL);
		restart_calls(number);
	}
	if (owns_memory())
		hl_dumper_request(number, NULL);
	errno = saved_errno;
	return function;
}

/* Like the kernel, it passes three arguments to any handler. The tail call keeps it out of that one's stacks.
 */
static void on_signal(int number, siginfo_t *info, void *context)
{
	handler function = dump_and_choose(number);

	if (is_function(function))
		function(number, info, context);
}

static int set_action(int number, const struct sigaction *action)
{
	struct sigaction ours = *action;
	struct own_action *own = &actions[number];

	ours.sa_sigaction = on_signal;
	ours.sa_flags = (action->sa_flags & (int)~SA_RESETHAND) | SA_SIGINFO;
	if (!is_function(action->sa_sigaction))
		ours.sa_flags |= SA_RESTART | SA_ONSTACK;
	/* A program can learn of this handler from the system call, and put it back later. */
	if (action->sa_sigaction != on_signal) {
		HL_STORE(own->flags, action->sa_flags);
		HL_PUBLISH(own->function, action->sa_sigaction);
	}
	return real_sigaction(number, &ours, NULL);
}

void hl_signals_install(void)
{
	struct sigaction action;

	if (!HL_SETTING(DUMP_ON_SIGNAL))
		return;
	real_sigaction = hl_symbol_next("sigaction").address;
	for (int number = 1; real_sigaction && number <= LAST_SIGNAL; number++) {
		uint64_t bit = HL_SIGNAL_BIT(number);
		if (HL_SETTING(DUMP_ON_SIGNAL) & bit && real_sigaction(number, NULL, &action) == 0 &&
		    set_action(number, &action) == 0)
			HL_PUBLISH(installed, installed | bit);
	}
}

int hl_signal_action(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction before;
	uint64_t mask = hl_signals_block();
	int result = real_sigaction(number, NULL, &before);

	if (result == 0 && before.sa_sigaction == on_signal) {
		before.sa_sigaction = HL_ACQUIRE(actions[number].function);
		before.sa_flags =
			(before.sa_flags & ~ADAPTED_FLAGS) | (HL_LOAD(actions[number].flags) & ADAPTED_FLAGS);
	}
	if (result == 0 && action)
		result = owns_memory() ? set_action(number, action) : real_sigaction(number, action, NULL);
	hl_signals_restore(mask);
	if (result == 0 && old)
		*old = before;
	return result;
}

/* For each signal that the program ignores. Returns whether there was one. */
static bool replace_handler(handler from, handler to)
{
	struct sigaction action;
	bool has_changed = false;

	for (int number = 1; installed && number <= LAST_SIGNAL; number++) {
		if (hl_signal_dumps(number) && HL_ACQUIRE(actions[number].function) == IGNORE &&
		    real_sigaction(number, NULL, &action) == 0 && action.sa_sigaction == from) {
			action.sa_sigaction = to;
			has_changed |= real_sigaction(number, &action, NULL) == 0;
		}
	}
	return has_changed;
}

bool hl_signals_before_exec(void)
{
	return replace_handler(on_signal, IGNORE);
}

void hl_signals_after_exec(void)
{
	replace_handler(IGNORE, on_signal);
}

uint64_t hl_signals_block(void)
{
	/* glibc's own two cancel threads and change their user. */
	uint64_t blocked = ~((uint64_t)3 << (FIRST_OF_GLIBC - 1)), before = 0;

	HL_SYS(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof blocked);
	return before;
}

void hl_signals_restore(uint64_t mask)
{
	HL_SYS(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
