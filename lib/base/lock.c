#include "base/lock.h"

#include "base/clock.h"
#include "base/tls.h"
#include "common/sys/sys.h"

#include <linux/futex.h>

enum { FREE, HELD, CONTENDED };
enum { SPINS = 200, PATIENCE_NS = 2000000000, NAP_NS = 100000000 };

static __thread struct {
	void (*deferred)(void);
	unsigned in_use;
} own __attribute__((tls_model("initial-exec")));

bool hl_locks_are_in_use(void)
{
	return own.in_use;
}

void hl_locks_defer(void (*work)(void))
{
	HL_STORE(own.deferred, work);
}

void hl_locks_run_deferred(void)
{
	void (*work)(void) = HL_LOAD(own.deferred);

	if (HL_UNLIKELY(work)) {
		HL_STORE(own.deferred, NULL);
		HL_KEEP_ORDER();
		work();
	}
}

void hl_locks_forget(void)
{
	own.in_use = 0;
}

static void begin_use(void)
{
	own.in_use++;
	HL_KEEP_ORDER();
}

static void end_use(void)
{
	HL_KEEP_ORDER();
	own.in_use -= own.in_use > 0;
	HL_KEEP_ORDER();
	if (!own.in_use)
		hl_locks_run_deferred();
}

static bool take_if_free(struct hl_lock *lock)
{
	uint32_t expected = FREE;

	if (!__atomic_compare_exchange_n(&lock->state, &expected, HELD, false, __ATOMIC_ACQUIRE,
	                                 __ATOMIC_RELAXED))
		return false;
	HL_STORE(lock->holder, &hl_tls);
	return true;
}

static bool is_hopeless(const struct hl_lock *lock)
{
	return HL_LOAD(lock->holder) == &hl_tls || HL_LOAD(lock->stuck);
}

bool hl_lock_would_wait(const struct hl_lock *lock)
{
	return HL_LOAD(lock->state) != FREE && !is_hopeless(lock);
}

static HL_COLD bool wait_for(struct hl_lock *lock, uint32_t patience_ns)
{
	if (is_hopeless(lock))
		return false;
	for (int spin = 0; spin < SPINS; spin++) {
#ifdef __x86_64__
		__builtin_ia32_pause();
#elif defined(__aarch64__)
		__asm__ volatile("isb"); /* yield takes no time on most */
#endif
		if (HL_LOAD(lock->state) == FREE && take_if_free(lock))
			return true;
	}
	/* Each sleep counts for at most NAP_NS, so that a suspended job does not time out when it resumes. */
	uint64_t waited_ns = 0;
	while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != FREE) {
		struct timespec nap = { .tv_nsec = HL_MIN(patience_ns, NAP_NS) };
		uint64_t start_ns = hl_clock_ns();
		long result = HL_SYS(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, &nap);
		uint64_t napped_ns = hl_clock_ns() - start_ns;

		waited_ns = result == 0 ? 0 : waited_ns + HL_MIN(napped_ns, NAP_NS);
		if (waited_ns >= patience_ns) {
			if (patience_ns >= PATIENCE_NS)
				HL_STORE(lock->stuck, true);
			return false;
		}
	}
	HL_STORE(lock->holder, &hl_tls);
	return true;
}

bool hl_try_lock(struct hl_lock *lock)
{
	begin_use();
	if (take_if_free(lock))
		return true;
	end_use();
	return false;
}

bool hl_lock_within(struct hl_lock *lock, uint32_t patience_ns)
{
	begin_use();
	if (take_if_free(lock) || wait_for(lock, patience_ns))
		return true;
	end_use();
	return false;
}

bool hl_lock(struct hl_lock *lock)
{
	return hl_lock_within(lock, PATIENCE_NS);
}

void hl_unlock(struct hl_lock *lock)
{
	HL_STORE(lock->holder, NULL);
	HL_STORE(lock->stuck, false);
	if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == CONTENDED)
		HL_SYS(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
	end_use();
}
