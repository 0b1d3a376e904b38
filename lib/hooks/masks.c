/* glibc's forms call each other directly, so each needs a hook. */
#undef _FORTIFY_SOURCE /* it would define ppoll */
#include "hooks/masks.h"

#include "base/compiler.h"
#include "base/symbols.h"
#include "control/masks.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static struct {
	hl_mask_changer *sigprocmask, *pthread_sigmask;
	__typeof__(sigsuspend) *sigsuspend;
	__typeof__(pselect) *pselect;
	__typeof__(ppoll) *ppoll;
	__typeof__(epoll_pwait) *epoll_pwait;
} real;

#define FIND(name) HL_STORE(real.name, hl_symbol_next(#name).address)
#define REAL(name) (HL_LOAD(real.name) ? (void)0 : hl_mask_hooks_prepare(), HL_LOAD(real.name))

/* Before glibc 2.32, pthread_sigmask is in libpthread, which a program may load late or never. */
static int change_without_libpthread(int how, const sigset_t *set, sigset_t *old)
{
	int saved_errno = errno, result = real.sigprocmask(how, set, old) == 0 ? 0 : errno;

	errno = saved_errno;
	return result;
}

void hl_mask_hooks_prepare(void)
{
	hl_mask_changer *of_threads = hl_symbol_next("pthread_sigmask").address;

	FIND(sigprocmask);
	HL_PUBLISH(real.pthread_sigmask, of_threads ? of_threads : change_without_libpthread);
	FIND(sigsuspend);
	FIND(pselect);
	FIND(ppoll);
	FIND(epoll_pwait);
}

HL_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	return hl_mask_change(REAL(sigprocmask), how, set, old);
}

HL_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	return hl_mask_change(REAL(pthread_sigmask), how, set, old);
}

static int change_one(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	return sigaddset(&set, number) < 0 ? -1 : hl_mask_change(REAL(sigprocmask), how, &set, NULL);
}

HL_EXPORT int sighold(int number)
{
	return change_one(SIG_BLOCK, number);
}

HL_EXPORT int sigrelse(int number)
{
	return change_one(SIG_UNBLOCK, number);
}

/* BSD's masks have the first 32 signals, in the order of a sigset_t. */
static int change_first_word(int how, int mask)
{
	sigset_t set;

	sigemptyset(&set);
	memcpy(&set, &mask, sizeof mask);
	if (hl_mask_change(REAL(sigprocmask), how, &set, &set) < 0)
		return -1;
	memcpy(&mask, &set, sizeof mask);
	return mask;
}

HL_EXPORT int sigblock(int mask)
{
	return change_first_word(SIG_BLOCK, mask);
}

HL_EXPORT int sigsetmask(int mask)
{
	return change_first_word(SIG_SETMASK, mask);
}

/* A handler that ends one of these waits runs with the wait's mask. */

HL_EXPORT int sigsuspend(const sigset_t *set)
{
	sigset_t copy;

	return REAL(sigsuspend)(hl_mask_hide(set, &copy));
}

HL_EXPORT int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing,
                      const struct timespec *timeout, const sigset_t *set)
{
	sigset_t copy;

	return REAL(pselect)(count, reading, writing, failing, timeout, hl_mask_hide(set, &copy));
}

HL_EXPORT int ppoll(struct pollfd *wanted, nfds_t count, const struct timespec *timeout, const sigset_t *set)
{
	sigset_t copy;

	return REAL(ppoll)(wanted, count, timeout, hl_mask_hide(set, &copy));
}

HL_EXPORT int epoll_pwait(int fd, struct epoll_event *events, int capacity, int timeout, const sigset_t *set)
{
	sigset_t copy;

	return REAL(epoll_pwait)(fd, events, capacity, timeout, hl_mask_hide(set, &copy));
}
