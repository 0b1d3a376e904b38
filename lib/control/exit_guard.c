#include "control/exit_guard.h"

#include "base/sandbox/seccomp.h"
#include "base/symbols.h"
#include "common/sys/sys.h"

#include <signal.h>

enum { FATAL_COUNT = 7, STEPS_OF_GRACE = 20, STEP_NS = 50000000 };
static const int fatal[FATAL_COUNT] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGPIPE };

static bool is_on;

/* Parks a thread that has faulted, until a second after the guard ends. It cannot stay for ever, since the
 * rest of exit may need a lock that it holds. On return, its fault is raised again. */
static void park(int number)
{
	(void)number;
	for (int left = STEPS_OF_GRACE; left; left -= !HL_LOAD(is_on))
		hl_sys_sleep(STEP_NS);
}

void hl_exit_guard_run(void (*work)(void))
{
	static const struct sigaction parking = { .sa_handler = park, .sa_flags = SA_ONSTACK };
	static struct sigaction saved[FATAL_COUNT];
	int saved_errno = errno;
	uint64_t mask = hl_sys_mask(SIG_SETMASK, ~0ULL), held_back = ~mask;
	__typeof__(sigaction) *set_action =
		HL_SECCOMP_ALLOWS(SYS_rt_sigaction, SIGSEGV) ? hl_symbol_next("sigaction").address : NULL;

	HL_STORE(is_on, true);
	for (int i = 0; set_action && i < FATAL_COUNT; i++)
		set_action(fatal[i], &parking, &saved[i]);
	work();
	for (int i = 0; set_action && i < FATAL_COUNT; i++)
		set_action(fatal[i], &saved[i], NULL);
	HL_STORE(is_on, false);
	while (HL_SYS(SYS_rt_sigtimedwait, &held_back, NULL, &(struct timespec){ 0 }, sizeof mask) > 0)
		continue;
	hl_sys_mask(SIG_SETMASK, mask);
	errno = saved_errno;
}
