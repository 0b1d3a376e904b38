/* The hooks that keep a program from blocking SIGBUS: base/signals/masks.h says why. glibc's forms call
 * each other directly, so each needs a hook. */
#undef _FORTIFY_SOURCE /* it would define ppoll */
#include "base/signals/masks.h"
#include "base/probe.h"
#include "base/symbols.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static hl_mask_changer *next_pthread_sigmask;

/* Before glibc 2.32, pthread_sigmask is in libpthread, which a program may load late or never. */
static int change_without_libpthread(int how, const sigset_t *set, sigset_t *old)
{
	int saved_errno = errno, result = HL_NEXT(sigprocmask)(how, set, old) == 0 ? 0 : errno;

	errno = saved_errno;
	return result;
}

/* A constructor, since the search may pass libraries from dlopen, and must be over before a thread could
 * unload one. */
__attribute__((constructor)) static void find_pthread_sigmask(void)
{
	if (HL_LOAD(next_pthread_sigmask))
		return;
	hl_mask_changer *found = hl_symbol_next("pthread_sigmask").address;
	HL_STORE(next_pthread_sigmask, found ? found : change_without_libpthread);
}

HL_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	return hl_mask_change(HL_NEXT(sigprocmask), how, set, old);
}

HL_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
	find_pthread_sigmask();
	return hl_mask_change(HL_LOAD(next_pthread_sigmask), how, set, old);
}

static int change_one(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	return sigaddset(&set, number) < 0 ? -1 : hl_mask_change(HL_NEXT(sigprocmask), how, &set, NULL);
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
	if (hl_mask_change(HL_NEXT(sigprocmask), how, &set, &set) < 0)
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

/* A handler that ends one of the waits below runs with the wait's mask. glibc does not read that mask, so a
 * wild pointer must get the kernel's EFAULT. */
static const sigset_t *mask_of_wait(const sigset_t *set, sigset_t *copy)
{
	bool is_wild = set && !hl_probe_readable((uintptr_t)set, sizeof(uint64_t)) && hl_probe_is_possible();

	return is_wild ? set : hl_mask_hide(set, copy);
}

#define MASK_OF_WAIT(set) mask_of_wait(set, &(sigset_t){ 0 })

HL_EXPORT int sigsuspend(const sigset_t *set)
{
	return HL_NEXT(sigsuspend)(MASK_OF_WAIT(set));
}

HL_EXPORT int pselect(int count, fd_set *reading, fd_set *writing, fd_set *failing,
                      const struct timespec *timeout, const sigset_t *set)
{
	return HL_NEXT(pselect)(count, reading, writing, failing, timeout, MASK_OF_WAIT(set));
}

HL_EXPORT int ppoll(struct pollfd *wanted, nfds_t count, const struct timespec *timeout, const sigset_t *set)
{
	return HL_NEXT(ppoll)(wanted, count, timeout, MASK_OF_WAIT(set));
}

HL_EXPORT int epoll_pwait(int fd, struct epoll_event *events, int capacity, int timeout, const sigset_t *set)
{
	return HL_NEXT(epoll_pwait)(fd, events, capacity, timeout, MASK_OF_WAIT(set));
}
