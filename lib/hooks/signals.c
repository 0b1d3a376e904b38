/* The hooks that keep a program's signal actions from replacing heapline's handlers. glibc's forms call each
 * other directly, so each needs a hook. They pass on a signal that heapline does not catch. */
#include "base/signals/actions.h"
#include "base/symbols.h"

#include <stddef.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef sighandler_t (*setter)(int number, sighandler_t handler);

/* What siginterrupt has set for each signal. The hook of signal() needs it. */
static bool interrupts_calls[NSIG];

HL_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return hl_signal_action(number, action, old);
}

static sighandler_t pass_on(setter function, int number, sighandler_t handler)
{
	sighandler_t old = function(number, handler);

	if (old != SIG_ERR && handler != SIG_HOLD)
		hl_signal_forget_mask(number);
	return old;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags, bool masks_itself)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	if (masks_itself)
		sigaddset(&action.sa_mask, number);
	return hl_signal_action(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

HL_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
	if (!hl_signal_is_caught(number) || handler == SIG_ERR)
		return pass_on(HL_NEXT(signal), number, handler);
	return set_handler(number, handler, interrupts_calls[number] ? 0 : SA_RESTART, true);
}

HL_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
	if (!hl_signal_is_caught(number) || handler == SIG_ERR)
		return pass_on(HL_NEXT(sysv_signal), number, handler);
	return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER), false);
}

#define ALIAS(name, target) \
	HL_EXPORT sighandler_t name(int number, sighandler_t handler) __THROW __attribute__((alias(#target)))

/* NOLINTBEGIN(readability-redundant-declaration) */
ALIAS(bsd_signal, signal);
ALIAS(ssignal, signal);
ALIAS(__sysv_signal, sysv_signal);
/* NOLINTEND(readability-redundant-declaration) */

HL_EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
	struct sigaction action;
	sigset_t only, before;
	sighandler_t old;

	if (!hl_signal_is_caught(number))
		return pass_on(HL_NEXT(sigset), number, handler);
	if (handler == SIG_HOLD)
		old = hl_signal_action(number, NULL, &action) == 0 ? action.sa_handler : SIG_ERR;
	else
		old = set_handler(number, handler, 0, false);
	sigemptyset(&only);
	sigaddset(&only, number);
	if (old == SIG_ERR || sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &before) < 0)
		return SIG_ERR;
	return sigismember(&before, number) ? SIG_HOLD : old;
}

HL_EXPORT int sigignore(int number)
{
	if (!hl_signal_is_caught(number))
		return hl_signal_forget_mask(number), HL_NEXT(sigignore)(number);
	return set_handler(number, SIG_IGN, 0, false) == SIG_ERR ? -1 : 0;
}

HL_EXPORT int siginterrupt(int number, int interrupts)
{
	struct sigaction action;

	if (!hl_signal_is_caught(number))
		return HL_NEXT(siginterrupt)(number, interrupts);
	if (hl_signal_action(number, NULL, &action) < 0)
		return -1;
	interrupts_calls[number] = interrupts;
	action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
	return hl_signal_action(number, &action, NULL);
}
