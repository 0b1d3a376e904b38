/* actions.h: the signals that heapline catches: those of dump:on-signal, and SIGBUS. The kernel has
 * heapline's handler for good. The program sets and reads an action of its own, which that handler carries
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

/* These three are for a catcher. The first carries out SA_RESETHAND. */
hl_signal_handler *hl_signal_take_handler(int number);
bool hl_signal_blocks_itself(int number);
/* Gives the kernel the default action. False if a seccomp filter forbids that. */
bool hl_signal_give_back(int number);

/* sigaction as the program is to see it, for any signal. `real` is glibc's. */
typedef int hl_signal_setter(int number, const struct sigaction *action, struct sigaction *old);
int hl_signal_action(hl_signal_setter *real, int number, const struct sigaction *action,
                     struct sigaction *old);

/* glibc has set the action itself, and so a new sa_mask. */
void hl_signal_forget_mask(int number);

/* exec keeps a signal ignored or blocked, but not one that is handled or hidden. Between these two, nothing
 * may touch a mapped file. The first returns whether the second has work. */
bool hl_signals_before_exec(void);
void hl_signals_after_exec(void);

/* Blocks all that a program can block, and returns the mask from before. A SIGBUS that heapline catches
 * stays unblocked, unless it is in `more`. */
uint64_t hl_signals_block(void);
uint64_t hl_signals_block_also(uint64_t more);
void hl_signals_restore(uint64_t mask);

#endif
