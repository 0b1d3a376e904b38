#include "base/sandbox/gate.h"

#include "base/clock.h"
#include "base/program.h"
#include "base/sandbox/seccomp.h"
#include "base/symbols.h"
#include "common/options/options.h"
#include "common/sys/compiler.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MAX_DESCRIPTORS = 4, SPARE_SIZE = 32 << 20, SPARE_STEP = 64 << 10, PATIENCE_NS = 2000000000 };

extern void *__curbrk; /* glibc's copy of the program break */

static struct {
	int (*clock_of_thread)(pthread_t thread, clockid_t *clock);
	long pid;
	struct {
		int fd;
		struct stat status;
	} descriptors[MAX_DESCRIPTORS];
	struct rlimit64 file_size_limit;
	char *spare;
	size_t spare_used;
} before_filter;

static __thread long last_tid __attribute__((tls_model("initial-exec")));

static long call_if_allowed(long number, const long arguments[6])
{
	return hl_seccomp_allows(number, arguments) ? hl_sys_unchecked(number, arguments) : -EPERM;
}

#define TRY(number, ...) call_if_allowed(number, (const long[6]){ __VA_ARGS__ })

/* Where gettid is forbidden, the tid is decoded from the id of the thread's CPU clock, which glibc makes
 * without a system call. */
static long find_tid(void)
{
	long tid = TRY(SYS_gettid, 0);
	clockid_t clock;

	if (tid < 0 && before_filter.clock_of_thread &&
	    before_filter.clock_of_thread(pthread_self(), &clock) == 0)
		return ~(clock >> 3);
	return tid < 0 ? HL_LOAD(before_filter.pid) : tid;
}

/* A thread whose tid has changed is in a forked child, and is the first thread there. */
static long find_pid(void)
{
	long tid = find_tid();

	if (!HL_LOAD(before_filter.pid) || (last_tid && last_tid != tid))
		HL_STORE(before_filter.pid, tid);
	last_tid = tid;
	return HL_LOAD(before_filter.pid);
}

static bool may_allow_any(const long *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (hl_seccomp_may_allow(numbers[i]))
			return true;
	return false;
}

/* Whether the program has a way to put another file in the place of a descriptor. */
static bool can_replace_descriptors(void)
{
	static const long closing[] = { SYS_close, HL_SYS_CLOSE_RANGE };
	static const long replacing[] = {
		SYS_dup3,
#ifdef SYS_dup2
		SYS_dup2,
#endif
	};
	static const long opening[] = {
		SYS_openat,   SYS_socket, SYS_socketpair, SYS_accept, SYS_accept4,  SYS_recvmsg,
		SYS_recvmmsg, SYS_pipe2,  SYS_dup,        SYS_fcntl,  SYS_eventfd2, HL_SYS_OPENAT2,
#ifdef SYS_open
		SYS_open,     SYS_creat,  SYS_pipe,
#endif
	};

	return may_allow_any(replacing, sizeof replacing / sizeof *replacing) ||
	       (may_allow_any(closing, sizeof closing / sizeof *closing) &&
	        may_allow_any(opening, sizeof opening / sizeof *opening));
}

/* fstat. Where the filter forbids it, the result is the one saved before the filter, of which only the file's
 * identity and type still hold. */
static long find_status(long fd, struct stat *status)
{
	long result = TRY(SYS_newfstatat, fd, (long)"", (long)status, AT_EMPTY_PATH);

	if (result != -EPERM || can_replace_descriptors())
		return result;
	for (int i = 0; i < MAX_DESCRIPTORS; i++) {
		if (before_filter.descriptors[i].fd == fd && before_filter.descriptors[i].status.st_ino) {
			*status = before_filter.descriptors[i].status;
			return 0;
		}
	}
	return result;
}

/* The limit from before the filter holds if the program has no way to change it. */
static long find_file_size_limit(struct rlimit64 *limit)
{
	static const long changing[] = { SYS_setrlimit, SYS_prlimit64 };

	if (may_allow_any(changing, sizeof changing / sizeof *changing))
		return -EPERM;
	*limit = before_filter.file_size_limit;
	return 0;
}

static long map_memory(size_t size)
{
	long address = TRY(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (address != -EPERM || !HL_ACQUIRE(before_filter.spare))
		return address;
	size = HL_ROUND_UP(size, SPARE_STEP);
	size_t end = size <= SPARE_SIZE ? HL_ATOMIC_ADD(before_filter.spare_used, size) : SIZE_MAX;
	return end <= SPARE_SIZE ? (long)(before_filter.spare + end - size) : -ENOMEM;
}

static long move_memory(long old_address, size_t old_size, size_t size)
{
	long address = map_memory(size);

	if (address >= 0) {
		memcpy((void *)address, (const void *)old_address, HL_MIN(old_size, size));
		TRY(SYS_munmap, old_address, (long)old_size);
	}
	return address;
}

static long sleep_for(long duration)
{
	uint32_t never_woken = 0;
	long result = TRY(SYS_clock_nanosleep, CLOCK_REALTIME, 0, duration);

	return result == -EPERM ? TRY(SYS_futex, (long)&never_woken, FUTEX_WAIT_PRIVATE, 0, duration)
	                        : result;
}

static long emulate(long number, const long arguments[6])
{
	struct stat status;

	switch (number) {
	case SYS_getpid:
		return find_pid();
	case SYS_gettid:
		return find_tid();
	case SYS_brk:
		return (long)__curbrk;
	case SYS_clock_gettime:
		return hl_clock_read_coarse((clockid_t)arguments[0], (struct timespec *)arguments[1]);
	case SYS_nanosleep:
		return sleep_for(arguments[0]);
	case SYS_fstat:
		return find_status(arguments[0], (struct stat *)arguments[1]);
	case SYS_prlimit64:
		return arguments[1] == RLIMIT_FSIZE && !arguments[2]
		               ? find_file_size_limit((struct rlimit64 *)arguments[3])
		               : -EPERM;
	case SYS_faccessat:
		return arguments[2] ? -EPERM : TRY(SYS_newfstatat, arguments[0], arguments[1], (long)&status);
	case SYS_mmap:
		return (arguments[3] & (MAP_ANONYMOUS | MAP_SHARED | MAP_FIXED)) == MAP_ANONYMOUS
		               ? map_memory((size_t)arguments[1])
		               : -EPERM;
	case SYS_mremap:
		return arguments[3] == MREMAP_MAYMOVE
		               ? move_memory(arguments[0], (size_t)arguments[1], (size_t)arguments[2])
		               : -EPERM;
	default:
		return -EPERM;
	}
}

/* An open or a change of the signal mask is made only if the filter also allows undoing it. Otherwise the
 * program would be left with heapline's descriptor or mask. */
static bool can_be_undone(long number, const long a[6])
{
	if (number == SYS_rt_sigprocmask && (a[0] == SIG_BLOCK || a[0] == SIG_SETMASK))
		return HL_SECCOMP_ALLOWS(number, a[0] == SIG_BLOCK ? SIG_SETMASK : SIG_BLOCK, a[1], a[2],
		                         a[3]);
	return number != SYS_openat || hl_seccomp_may_allow(SYS_close);
}

static long filter_call(long number, const long arguments[6])
{
	if (hl_seccomp_allows(number, arguments) && can_be_undone(number, arguments))
		return hl_sys_unchecked(number, arguments);
	return emulate(number, arguments);
}

void hl_gate_start(void)
{
	static bool has_started;

	if (HL_LOAD(has_started) || __atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED))
		return;
	/* heapline's own calls must not pass through its hook of syscall. */
	HL_STORE(hl_sys_entry, hl_symbol_next("syscall").address);
	if (hl_seccomp_import(hl_environment_get(hl_program_environment(), HL_SECCOMP_VARIABLE))) {
		hl_gate_raise(false);
		if (!HL_SECCOMP_ALLOWS(SYS_clock_gettime, CLOCK_MONOTONIC))
			hl_clock_use_coarse();
	}
}

void hl_gate_prepare(const struct sock_fprog *filter, const int *descriptors, size_t count)
{
	const long mapping[6] = { 0, SPARE_STEP, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1 };

	HL_STORE(before_filter.pid, hl_sys_getpid());
	last_tid = HL_SYS(SYS_gettid);
	for (size_t i = 0; i < count && i < MAX_DESCRIPTORS; i++) {
		struct stat status; /* a copy, since an emulated fstat reads the saved status */
		hl_sys_fstat(descriptors[i], &status);
		before_filter.descriptors[i].status = status;
		before_filter.descriptors[i].fd = descriptors[i];
	}
	if (HL_SYS(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &before_filter.file_size_limit) < 0)
		before_filter.file_size_limit.rlim_cur = 0;
	if (!before_filter.spare && !hl_seccomp_would_allow(filter, SYS_mmap, mapping)) {
		long spare =
			HL_SYS(SYS_mmap, NULL, SPARE_SIZE, mapping[2], mapping[3] | MAP_NORESERVE, -1, 0);
		HL_PUBLISH(before_filter.spare, spare < 0 ? NULL : (char *)spare);
	}
	/* The vDSO makes this call itself where it cannot read the hardware's clock. */
	if (!hl_seccomp_would_allow(filter, SYS_clock_gettime, (const long[6]){ CLOCK_MONOTONIC }))
		hl_clock_use_coarse();
}

static void await_other_threads(void)
{
	const struct timespec pause = { .tv_nsec = 1000000 };
	uint64_t deadline_ns = hl_clock_ns() + PATIENCE_NS;

	for (int side = 0; side < 2; side++) {
		const int *count = hl_sys_switch_counter();
		while (__atomic_load_n(count, __ATOMIC_SEQ_CST) > 0 && hl_clock_ns() < deadline_ns)
			sleep_for((long)&pause);
	}
}

void hl_gate_raise(bool is_for_all_threads)
{
	before_filter.clock_of_thread = hl_symbol_next("pthread_getcpuclockid").address;
	__atomic_store_n(&hl_sys_gate, filter_call, __ATOMIC_SEQ_CST);
	if (is_for_all_threads)
		await_other_threads();
}

void hl_gate_before_fork(void)
{
	if (HL_LOAD(hl_sys_gate))
		find_pid();
}
