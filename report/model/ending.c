#include "report/model/ending.h"

#include "report/model/process.h"

#include <signal.h>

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

/* For each end: its words without a known signal, and then those that name the signal as %s. */
static const struct end_description {
	const char *phrase, *sentence;
} descriptions[HL_END_COUNT][2] = {
	[HL_END_EXITED][0] = { "exited", "The process exited by a system call of its own." },
	[HL_END_RUNNING][0] = { "running for", "The process is still running." },
	[HL_END_REPLACED][0] = { "replaced by exec after", "The process was replaced by exec." },
	[HL_END_BY_PARENT][0] = { "ended by its parent", "Its parent ended the process." },
	[HL_END_BY_PARENT][1] = { "ended by its parent with %s", "Its parent ended the process with %s." },
	[HL_END_BY_PIPE][0] = { "ended by SIGPIPE",
	                        "The process wrote to a pipe or socket that was closed, which ended it." },
	[HL_END_CRASHED][1] = { "crashed with %s", "The process crashed with %s." },
	[HL_END_KILLED][0] = { "did not exit",
	                       "The process did not exit: most likely it was killed or it crashed." },
	[HL_END_KILLED][1] = { "killed by %s",
	                       "The process was killed by %s, which its parent did not send." },
	[HL_END_GONE][0] = { "gone", "The process is gone. Go exits by a system call of its own, so how it "
	                             "ended is not known." },
	[HL_END_UNKNOWN][0] = { "has not exited", "The process has not exited." },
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

static struct hl_figure signal_name(uint8_t number)
{
	return number < HL_COUNT_OF(signals) && signals[number].name ? hl_phrase("%s", signals[number].name)
	                                                             : hl_phrase("signal %d", number);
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

static const struct end_description *description_of(const struct hl_process *process)
{
	const struct end_description *both = descriptions[hl_end_of(process)];

	return &both[process->exit.signal && both[1].phrase];
}

char *hl_end_phrase(const struct hl_process *process)
{
	enum hl_end end = hl_end_of(process);
	char *phrase = hl_format(description_of(process)->phrase, signal_name(process->exit.signal).text);

	if (end == HL_END_EXITED && process->exit.status)
		hl_append(&phrase, " with status %d", process->exit.status);
	if (end != HL_END_RUNNING && end != HL_END_REPLACED)
		hl_append(&phrase, process->exit_state == HL_EXIT_EXITED ? " after" : ", last seen at");
	return phrase;
}

char *hl_end_sentence(const struct hl_process *process)
{
	if (process->pack && process->exit_state == HL_EXIT_RUNNING)
		return hl_copy("The process was still running when it was packed.");
	return hl_format(description_of(process)->sentence, signal_name(process->exit.signal).text);
}
