/* masks.h: keeps SIGBUS unblocked while the program believes it is blocked.
 *
 * The kernel kills a process that faults with SIGBUS blocked, whatever its handler, and servers block all
 * signals in their workers. So heapline takes SIGBUS out of each mask on its way to the kernel, which is
 * called hiding it here, and puts it back into each mask that the program reads. Where the kernel passes a
 * mask on by itself, as to a new thread, a hidden SIGBUS is inferred from SIGSEGV, SIGILL and SIGFPE being
 * blocked. In doubt it counts as unblocked, which never ends a program. Threads: each for itself. Signals:
 * safe. */
#ifndef HL_BASE_SIGNALS_MASKS_H
#define HL_BASE_SIGNALS_MASKS_H

#include <signal.h>
#include <stdbool.h>

/* Until this is called, nothing is hidden. */
void hl_masks_start(void);

/* These hide a SIGBUS that was blocked past the hooks. hl_mask_adopt_thread is for a thread that is new to
 * heapline, and hl_mask_adopt for one that will not run the program's code again. */
void hl_mask_adopt_thread(void);
void hl_mask_adopt(void);

/* Really blocks a hidden SIGBUS, for exec to pass on. Returns whether there was one. */
bool hl_mask_reveal(void);

/* sigprocmask or pthread_sigmask, as the program is to see it. Returns 0 on success. */
typedef int hl_mask_changer(int how, const sigset_t *set, sigset_t *old);
int hl_mask_change(hl_mask_changer *real, int how, const sigset_t *set, sigset_t *old);

/* For the mask of a handler or of a wait. Returns `set` itself, or else `copy` without SIGBUS. */
const sigset_t *hl_mask_hide(const sigset_t *set, sigset_t *copy);

/* The rest is for the handler of SIGBUS. */
/* Whether the program has SIGBUS blocked, where the kernel's mask is `set` and lets it through. */
bool hl_mask_is_hiding(const sigset_t *set);
/* Really blocks SIGBUS from the handler's return on, so that one that was sent can stay pending. */
void hl_mask_defer(sigset_t *set);
/* The program's own handler is about to run, with SIGBUS really blocked. */
void hl_mask_note_handler(void);

#endif
