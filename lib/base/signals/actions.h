/* actions.h: shares signals with the program. heapline catches SIGBUS and the signals of dump:on-signal, and
 * its handler stays installed. The program sets and reads an action of its own, which that handler carries
 * out. Threads: any. Signals: safe. */
#ifndef HL_BASE_SIGNALS_ACTIONS_H
#define HL_BASE_SIGNALS_ACTIONS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void hl_signal_handler(int number, siginfo_t *info, void *context);
#define HL_SIGNAL_DEFAULT ((hl_signal_handler *)(void (*)(void))SIG_DFL)
#define HL_SIGNAL_IGNORE ((hl_signal_handler *)(void (*)(void))SIG_IGN)

static inline bool hl_signal_is_function(hl_signal_handler *handler)
{
	return handler != HL_SIGNAL_DEFAULT && handler != HL_SIGNAL_IGNORE;
}

/* Does heapline's part, and returns the program's handler that is to run next, if any. */
typedef hl_signal_handler *hl_signal_catcher(int number, siginfo_t *info, void *context);

/* One thread at a time. */
bool hl_signal_catch(int number, hl_signal_catcher *catcher);
bool hl_signal_is_caught(int number);

/* For a catcher: returns the program's handler, and carries out SA_RESETHAND. */
hl_signal_handler *hl_signal_take_handler(int number);
/* Whether the program wants the signal blocked while its handler runs. */
bool hl_signal_blocks_itself(int number);
/* Really restores the default action. False if a seccomp filter forbids that. */
bool hl_signal_give_back(int number);

/* sigaction as the program is to see it, for any signal. */
int hl_signal_action(int number, const struct sigaction *action, struct sigaction *old);

/* Call it after glibc has set an action past the hooks, which replaces the sa_mask. */
void hl_signal_forget_mask(int number);

/* exec keeps signals ignored or blocked, so these make the kernel's state what the program believes it is,
 * and back. Between them, nothing may touch a mapped file. The first returns whether the second is needed. */
bool hl_signals_before_exec(void);
void hl_signals_after_exec(void);

/* All signals but 32 and 33, by which glibc cancels threads and changes their user. */
#define HL_PROGRAM_SIGNALS (~(3ULL << 31))

/* Blocks those signals, but not a SIGBUS that heapline catches. Returns the old mask. */
uint64_t hl_signals_block(void);
void hl_signals_restore(uint64_t mask);

#endif
