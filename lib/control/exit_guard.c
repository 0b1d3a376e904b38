#include "control/exit_guard.h"

#include "base/compiler.h"
#include "base/sandbox/seccomp.h"
#include "base/symbols.h"
#include "common/sys/sys.h"

#include <signal.h>

enum { FATAL_COUNT = 7, STEPS_OF_GRACE = 20, STEP_NS = 50000000 };
static const int fatal[FATAL_COUNT] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGPIPE };

static struct {
	int (*set_action)(int number, const struct sigaction *action, struct sigaction *old);
	struct sigaction saved_actions[FATAL_COUNT];
	bool is_on;
} guard;

/* Parks a thread that has faulted, until a second after the guard ends. It cannot stay for ever, since the
 * rest of exit may need a lock that it holds. On return, its fault is raised again. */
static void hold(int number)
{
	(void)number;
	for (int left = STEPS_OF_GRACE; left; left -= !HL_LOAD(guard.is_on))
		hl_sys_sleep(STEP_NS);
}

void hl_exit_guard_begin(void)
{
	const struct sigaction action = { .sa_handler = hold, .sa_flags = SA_ONSTACK };

	guard.set_action =
		HL_SECCOMP_ALLOWS(SYS_rt_sigaction, SIGSEGV) ? hl_symbol_next("sigaction").address : NULL;
	HL_STORE(guard.is_on, true);
	for (int i = 0; guard.set_action && i < FATAL_COUNT; i++)
		guard.set_action(fatal[i], &action, &guard.saved_actions[i]);
}

void hl_exit_guard_end(void)
{
	for (int i = 0; guard.set_action && i < FATAL_COUNT; i++)
		guard.set_action(fatal[i], &guard.saved_actions[i], NULL);
	HL_STORE(guard.is_on, false);
}
