#include "report/model/ending.h"

#include "report/model/process.h"

#include <signal.h>
#include <stdio.h>

const struct hl_end_words hl_end_words[HL_END_COUNT] = {
	[HL_END_EXITED] = { "exited", "exited", "Live at exit", "exited without writing its last figures" },
	[HL_END_RUNNING] = { "running", "running", "Live now", "is still running" },
	[HL_END_REPLACED] = { "replaced", "replaced", "Live at exec", NULL },
	[HL_END_BY_PARENT] = { "ended", "ended", "Live at the end",
	                       "was ended by its parent, and its last figures were not written" },
	[HL_END_BY_PIPE] = { "ended", "ended", "Live at the end",
	                     "was ended by SIGPIPE, and its last figures were not written" },
	[HL_END_CRASHED] = { "killed", "crashed", "Live at death", "crashed" },
	[HL_END_KILLED] = { "killed", "killed", "Live at death",
	                    "did not exit: it was killed or it crashed" },
	[HL_END_GONE] = { "gone", "gone", "Live at the end", "is gone, and whether it exited is not known" },
	[HL_END_UNKNOWN] = { "unknown", "unknown", "Last seen live",
	                     "did not exit: it was killed, or still runs elsewhere" },
};

static const struct {
	const char *name;
	bool is_crash; /* a fault in the program raises it */
} signals[] = {
#define SENT(name) [name] = { #name, false }
#define FAULT(name) [name] = { #name, true }
	SENT(SIGHUP),  SENT(SIGINT),  SENT(SIGQUIT),   FAULT(SIGILL), FAULT(SIGTRAP), FAULT(SIGABRT),
	FAULT(SIGBUS), FAULT(SIGFPE), SENT(SIGKILL),   SENT(SIGUSR1), FAULT(SIGSEGV), SENT(SIGUSR2),
	SENT(SIGPIPE), SENT(SIGALRM), SENT(SIGTERM),   SENT(SIGXCPU), SENT(SIGXFSZ),  SENT(SIGPROF),
	SENT(SIGIO),   SENT(SIGPWR),  SENT(SIGVTALRM), FAULT(SIGSYS),
#undef SENT
#undef FAULT
};

struct hl_figure hl_end_signal_name(int number)
{
	struct hl_figure name;

	if ((size_t)number < HL_COUNT_OF(signals) && signals[number].name)
		snprintf(name.text, sizeof name.text, "%s", signals[number].name);
	else
		snprintf(name.text, sizeof name.text, "signal %d", number);
	return name;
}

enum hl_end hl_end_of(const struct hl_process *process)
{
	const struct hl_exit *exit = &process->exit;

	if (process->exit_state == HL_EXIT_RUNNING || process->exit_state == HL_EXIT_REPLACED)
		return process->exit_state == HL_EXIT_RUNNING ? HL_END_RUNNING : HL_END_REPLACED;
	if (exit->by_parent)
		return HL_END_BY_PARENT;
	if (exit->signal == SIGPIPE)
		return HL_END_BY_PIPE;
	if (exit->signal)
		return exit->signal < HL_COUNT_OF(signals) && signals[exit->signal].is_crash ? HL_END_CRASHED
		                                                                             : HL_END_KILLED;
	if (process->exit_state == HL_EXIT_EXITED || exit->has_status)
		return HL_END_EXITED;
	if (process->exit_state == HL_EXIT_UNKNOWN)
		return HL_END_UNKNOWN;
	return process->profile.flags & HL_FLAG_RAW_EXIT ? HL_END_GONE : HL_END_KILLED;
}

bool hl_end_is_orderly(const struct hl_process *process)
{
	enum hl_end end = hl_end_of(process);

	return (end == HL_END_EXITED || end == HL_END_BY_PARENT || end == HL_END_BY_PIPE) &&
	       (process->exit_state == HL_EXIT_EXITED ||
	        (hl_process_has_profile(process) && !process->profile.stale));
}

const char *hl_end_blocker(const struct hl_process *process)
{
	enum hl_end end = hl_end_of(process);

	if (end == HL_END_KILLED && process->exit.signal)
		return "was killed by a signal that its parent did not send";
	return hl_end_is_orderly(process) ? NULL : hl_end_words[end].blocker;
}

char *hl_end_phrase(const struct hl_process *process)
{
	const struct hl_exit *exit = &process->exit;
	const char *time = process->exit_state == HL_EXIT_EXITED ? " after" : ", last seen at";
	struct hl_figure signal = hl_end_signal_name(exit->signal);

	switch (hl_end_of(process)) {
	case HL_END_EXITED:
		return exit->status ? hl_format("exited with status %d%s", exit->status, time)
		                    : hl_format("exited%s", time);
	case HL_END_RUNNING:
		return hl_copy("running for");
	case HL_END_REPLACED:
		return hl_copy("replaced by exec after");
	case HL_END_BY_PARENT:
		return exit->signal ? hl_format("ended by its parent with %s%s", signal.text, time)
		                    : hl_format("ended by its parent%s", time);
	case HL_END_BY_PIPE:
		return hl_format("ended by SIGPIPE%s", time);
	case HL_END_CRASHED:
		return hl_format("crashed with %s%s", signal.text, time);
	case HL_END_KILLED:
		return exit->signal ? hl_format("killed by %s%s", signal.text, time)
		                    : hl_format("did not exit%s", time);
	case HL_END_GONE:
		return hl_format("gone%s", time);
	default:
		return hl_format("has not exited%s", time);
	}
}
