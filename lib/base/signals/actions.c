#include "base/signals/actions.h"

#include "base/mode.h"
#include "base/sandbox/seccomp.h"
#include "base/signals/masks.h"
#include "base/symbols.h"
#include "common/sys/sys.h"

enum { LAST_SIGNAL = 64 };
/* The flags in which the kernel's action may differ from the one that the program set. */
#define ADAPTED_FLAGS ((int)(SA_SIGINFO | SA_RESETHAND | SA_RESTART | SA_ONSTACK | SA_NODEFER))
/* SA_RESTORER. glibc adds it to each action that it sets on x86, and its headers do not name it. */
enum { RESTORER_FLAG = 0x04000000 };

/* Sets of signals. */
static uint64_t caught;    /* by heapline */
static uint64_t untouched; /* caught, and the program has set no action since exec */
static uint64_t hiding;    /* the program's sa_mask has SIGBUS, and the kernel's does not */

/* The action that the program has set for each caught signal. Its sa_mask is in the kernel's action. */
static struct own_action {
	hl_signal_catcher *catcher;
	hl_signal_handler *function;
	int flags;
} actions[LAST_SIGNAL + 1];

static int real_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return HL_NEXT(sigaction)(number, action, old);
}

static bool has(const uint64_t *set, int number)
{
	return number >= 1 && number <= LAST_SIGNAL && HL_ACQUIRE(*set) & HL_SIGNAL_BIT(number);
}

bool hl_signal_is_caught(int number)
{
	return has(&caught, number);
}

static void put(uint64_t *set, int number, bool is_member)
{
	if (has(set, number) != is_member && hl_owns_memory())
		__atomic_fetch_xor(set, HL_SIGNAL_BIT(number), __ATOMIC_RELEASE);
}

/* sigaction for heapline's own use, which must keep within the program's seccomp filters. */
static bool try_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	return HL_SECCOMP_ALLOWS(SYS_rt_sigaction, number, (long)action, (long)old, sizeof(uint64_t)) &&
	       real_sigaction(number, action, old) == 0;
}

static void restart_calls(int number)
{
	struct sigaction action;

	if (try_sigaction(number, NULL, &action)) {
		action.sa_flags |= SA_RESTART;
		try_sigaction(number, &action, NULL);
	}
}

hl_signal_handler *hl_signal_take_handler(int number)
{
	struct own_action *own = &actions[number];
	hl_signal_handler *function = HL_ACQUIRE(own->function);

	if (hl_signal_is_function(function) && HL_LOAD(own->flags) & SA_RESETHAND && hl_owns_memory()) {
		function = __atomic_exchange_n(&own->function, HL_SIGNAL_DEFAULT, __ATOMIC_ACQ_REL);
		restart_calls(number);
	}
	return function;
}

bool hl_signal_blocks_itself(int number)
{
	return !(HL_LOAD(actions[number].flags) & SA_NODEFER) || (number == SIGBUS && has(&hiding, number));
}

bool hl_signal_give_back(int number)
{
	return try_sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
}

static HL_NOINLINE hl_signal_handler *run_catcher(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	hl_signal_handler *function = actions[number].catcher(number, info, context);

	errno = saved_errno;
	return function;
}

/* Passes three arguments to any handler, as the kernel does. The tail call keeps this function out of the
 * stacks of the program's handler. */
static void on_signal(int number, siginfo_t *info, void *context)
{
	hl_signal_handler *function = run_catcher(number, info, context);

	if (hl_signal_is_function(function))
		function(number, info, context);
}

static int set_action(int number, const struct sigaction *action)
{
	struct sigaction ours = *action;
	struct own_action *own = &actions[number];

	ours.sa_sigaction = on_signal;
	ours.sa_flags = (action->sa_flags & (int)~SA_RESETHAND) | SA_SIGINFO;
	if (!hl_signal_is_function(action->sa_sigaction))
		ours.sa_flags |= SA_RESTART | SA_ONSTACK;
	if (number == SIGBUS)
		ours.sa_flags |= SA_NODEFER;
	/* A program can read on_signal's address with the raw system call, and set it again later. */
	if (action->sa_sigaction != on_signal) {
		HL_STORE(own->flags, action->sa_flags);
		HL_PUBLISH(own->function, action->sa_sigaction);
	}
	return real_sigaction(number, &ours, NULL);
}

bool hl_signal_catch(int number, hl_signal_catcher *catcher)
{
	struct sigaction action;

	actions[number].catcher = catcher;
	if (!try_sigaction(number, NULL, &action) || set_action(number, &action) < 0)
		return false;
	if (!(action.sa_flags & RESTORER_FLAG))
		untouched |= HL_SIGNAL_BIT(number);
	HL_PUBLISH(caught, caught | HL_SIGNAL_BIT(number));
	return true;
}

static void describe_own(int number, struct sigaction *action)
{
	action->sa_sigaction = HL_ACQUIRE(actions[number].function);
	action->sa_flags =
		(action->sa_flags & ~ADAPTED_FLAGS) | (HL_LOAD(actions[number].flags) & ADAPTED_FLAGS);
	if (has(&untouched, number)) {
		action->sa_flags &= ~RESTORER_FLAG;
		action->sa_restorer = NULL;
	}
}

static int exchange_own_action(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction before;
	uint64_t mask = hl_signals_block();
	int result = real_sigaction(number, NULL, &before);

	if (result == 0 && before.sa_sigaction == on_signal)
		describe_own(number, &before);
	if (result == 0 && action) {
		result = hl_owns_memory() ? set_action(number, action) : real_sigaction(number, action, NULL);
		put(&untouched, number, false);
	}
	hl_signals_restore(mask);
	if (result == 0 && old)
		*old = before;
	return result;
}

int hl_signal_action(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction copy;
	bool was_hiding = has(&hiding, number), hides = false;

	if (action) {
		copy = *action;
		hides = hl_mask_hide(&action->sa_mask, &copy.sa_mask) != &action->sa_mask;
	}
	int result = (hl_signal_is_caught(number) ? exchange_own_action
	                                          : real_sigaction)(number, action ? &copy : NULL, old);
	if (result == 0 && action)
		put(&hiding, number, hides);
	if (result == 0 && old && was_hiding)
		sigaddset(&old->sa_mask, SIGBUS);
	return result;
}

void hl_signal_forget_mask(int number)
{
	put(&hiding, number, false);
}

/* Changes the kernel's handler for each caught signal that the program ignores. False if there is none. */
static bool replace_handler(hl_signal_handler *from, hl_signal_handler *to)
{
	struct sigaction action;
	bool has_changed = false;

	for (int number = 1; caught && number <= LAST_SIGNAL; number++) {
		if (hl_signal_is_caught(number) && HL_ACQUIRE(actions[number].function) == HL_SIGNAL_IGNORE &&
		    try_sigaction(number, NULL, &action) && action.sa_sigaction == from) {
			action.sa_sigaction = to;
			has_changed |= try_sigaction(number, &action, NULL);
		}
	}
	return has_changed;
}

bool hl_signals_before_exec(void)
{
	bool has_revealed = hl_mask_reveal();

	return replace_handler(on_signal, HL_SIGNAL_IGNORE) || has_revealed;
}

void hl_signals_after_exec(void)
{
	replace_handler(HL_SIGNAL_IGNORE, on_signal);
	hl_mask_adopt();
}

uint64_t hl_signals_block(void)
{
	return hl_sys_mask(SIG_BLOCK, HL_PROGRAM_SIGNALS & ~(HL_ACQUIRE(caught) & HL_SIGNAL_BIT(SIGBUS)));
}

void hl_signals_restore(uint64_t mask)
{
	hl_sys_mask(SIG_SETMASK, mask);
}
