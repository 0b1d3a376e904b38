/* The taps call glibc's functions by name, and must get the plain ones. */
#undef _FORTIFY_SOURCE

#include "hooks/taps/taps.h"

#include "base/clock.h"
#include "base/memory.h"
#include "hooks/call.h"
#include "hooks/taps/tap_slots.h"
#include "store/chunks.h"
#include "track/time/timeline.h"
#include "unwind/frames.h"

#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Before glibc 2.34 these are in libpthread, which the program may not have. */
#pragma weak pthread_mutex_trylock
#pragma weak sem_wait

/* What _FORTIFY_SOURCE makes of the functions that fill. Compilers know these names, and would rewrite the
 * calls. */
void *checked_memcpy(void *to, const void *from, size_t size, size_t room) __asm__("__memcpy_chk");
void *checked_memmove(void *to, const void *from, size_t size, size_t room) __asm__("__memmove_chk");
void *checked_memset(void *to, int byte, size_t size, size_t room) __asm__("__memset_chk");

enum {
	LEAST_STACK = 16 << 10,
	PERIOD_SHIFT = 22, /* a period is 4 ms of the coarse clock */
	PERIODS_PER_NOVELTY = 8,
	EAGER_LOOKS = 32,
	EAGER_PASSING_LOOKS = 4,
	CALLS_PER_GATE = 16,
	CALLS_PER_SAMPLE = 256,
	BYTES_PER_SAMPLE = 1 << 20,
	BYTES_PER_FILL = 256, /* what a call counts for, besides its size */
	LEAST_WATCHED_FILL = 16 << 10,
	LARGE_RELEASE = 256 << 10,
	LEAST_ARENA = 64 << 20, /* a mapping whose stack is worth comparing with later ones */
};

/* A look, from begin to finish. */
struct tap_call {
	struct hl_hook_call hook_call;
	int saved_errno;
};

static bool has_room(const struct hl_stack_bounds *bounds, uintptr_t sp)
{
	return sp < bounds->high && sp > bounds->limit + LEAST_STACK;
}

static HL_COLD bool new_thread_has_room(uintptr_t sp)
{
	struct hl_stack_bounds bounds;

	hl_bounds_init(&bounds);
	return has_room(&bounds, sp);
}

/* Unlike a hook, a tap does not start the recording of a forked child, which may be about to call exec. */
static bool is_recording(void)
{
	return hl_has_tls() && HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE && hl_taps_are_on();
}

/* Takes the hook guard. NULL, with nothing held, if this is no place for a look. */
static struct hl_thread *begin(struct tap_call *call, const struct hl_hook_frame *hook)
{
	if (!is_recording())
		return NULL;
	uintptr_t guard = hl_tls.guard, sp = hl_hook_sp(hook);
	if (guard & 1 ? guard != HL_GUARD_NEW || !new_thread_has_room(sp)
	              : !guard || !has_room(&((struct hl_thread *)guard)->stack.bounds, sp))
		return NULL;
	call->saved_errno = errno;
	if (!hl_call_begin(&call->hook_call, hook)) {
		errno = call->saved_errno;
		return NULL;
	}
	if (call->hook_call.mode == HL_MODE_PROFILE && call->hook_call.thread)
		return call->hook_call.thread;
	hl_guard_restore(call->hook_call.guard);
	errno = call->saved_errno;
	return NULL;
}

static void finish(const struct tap_call *call)
{
	hl_guard_restore(call->hook_call.guard);
	errno = call->saved_errno;
}

/* Taking a stack or a sample may wait for these locks. A garbage collector that has stopped their holder
 * still copies memory and reads the clock, and would wait until the lock gives up. */
static bool could_wait(void)
{
	return hl_lock_is_held(&hl_storage_lock) || hl_lock_is_held(&hl_frames_lock) ||
	       hl_lock_is_held(&hl_own_memory.lock);
}

/* Growth has paid for more looks, and the next lines may take memory too. */
static void note_growth(void)
{
	hl_tls.taps.allocating.eager_looks = hl_tls.taps.passing.eager_looks = EAGER_LOOKS;
	hl_tls.taps.allocating.countdown = hl_tls.taps.passing.countdown = 0;
}

static void look(const struct hl_hook_frame *hook, struct hl_look how)
{
	struct tap_call call;
	struct hl_thread *thread = how.kind == HL_LOOK_PASSING && could_wait() ? NULL : begin(&call, hook);

	if (!thread)
		return;
	if (hl_look(thread, hl_thread_records() ? hook : NULL, how) && !how.is_sample)
		note_growth();
	if (!could_wait())
		hl_timeline_follow_pages(thread);
	finish(&call);
}

/* Decides whether a call gets a look. While calls are few, each does. When they are many, one in
 * CALLS_PER_SAMPLE does, and the first of each period, and any that `is_novel`. */
static void pass_gate(struct hl_tap_gate *gate, const struct hl_hook_frame *hook, struct hl_look how,
                      bool is_novel)
{
	uint16_t period = (uint16_t)(hl_clock_coarse() >> PERIOD_SHIFT);
	bool is_counted = gate->countdown < 0, is_new_period = is_counted && period != gate->period;

	if (is_new_period) {
		if (gate->calls < 2 * EAGER_LOOKS || (uint16_t)(period - gate->period) > PERIODS_PER_NOVELTY)
			gate->eager_looks =
				HL_MAX(gate->eager_looks,
			               how.kind == HL_LOOK_PASSING ? EAGER_PASSING_LOOKS : EAGER_LOOKS);
		if (gate == &hl_tls.taps.allocating &&
		    period / PERIODS_PER_NOVELTY != gate->period / PERIODS_PER_NOVELTY)
			hl_tls.taps.seen_callers = 0;
		gate->period = period;
		gate->calls = 0;
	}
	bool is_eager = gate->eager_looks > 0;
	how.skipped = gate->skipped;
	how.is_sample = is_counted && (is_new_period || gate->skipped >= CALLS_PER_SAMPLE);
	if (how.is_sample || is_eager)
		gate->skipped = 0;
	if (is_counted) {
		/* The stride varies, so that it does not keep step with a loop. */
		gate->phase = (uint8_t)(gate->phase * 5 + 1);
		gate->countdown = (int8_t)(is_eager ? 0 : CALLS_PER_GATE - 4 + (gate->phase >> 5));
		gate->skipped += (uint16_t)gate->countdown;
		gate->calls = (uint8_t)HL_MIN(gate->calls + gate->countdown + 1, UINT8_MAX);
		gate->eager_looks -= is_eager;
	}
	if (how.is_sample || is_eager || is_novel) {
		how.is_brief = how.kind == HL_LOOK_PASSING && !is_eager && !is_new_period;
		how.is_sample &= how.skipped > 0;
		look(hook, how);
	}
}

static HL_NOINLINE void pass_slowly(const struct hl_hook_frame *hook)
{
	pass_gate(&hl_tls.taps.passing, hook, (struct hl_look){ .kind = HL_LOOK_PASSING }, false);
}

HL_INLINE void pass(const struct hl_hook_frame *hook)
{
	if (hl_has_tls() && HL_UNLIKELY(--hl_tls.taps.passing.countdown < 0)) {
		pass_slowly(hook);
		HL_NO_TAIL_CALL();
	}
}

void hl_taps_pass(const struct hl_hook_frame *hook)
{
	pass(hook);
}

static HL_NOINLINE void allocate_slowly(const struct hl_hook_frame *hook, uint64_t caller)
{
	bool is_novel = !(hl_tls.taps.seen_callers & caller);

	pass_gate(&hl_tls.taps.allocating, hook, (struct hl_look){ .kind = HL_LOOK_ALLOCATING }, is_novel);
	hl_tls.taps.seen_callers |= caller;
}

/* One large block may follow many small ones, and then be filled with no further call. Its call comes from
 * another place in the allocator, or another depth of the stack, and so is novel. */
HL_INLINE void allocate(const struct hl_hook_frame *hook)
{
	uint64_t caller = (uint64_t)1
	                  << ((hl_hook_sp(hook) ^ hook->return_address) * 0x9e3779b97f4a7c15U >> 58);

	if (hl_has_tls() &&
	    HL_UNLIKELY(--hl_tls.taps.allocating.countdown < 0 || !(hl_tls.taps.seen_callers & caller))) {
		allocate_slowly(hook, caller);
		HL_NO_TAIL_CALL();
	}
}

void hl_taps_note_mapping(struct hl_thread *thread, const struct hl_hook_frame *hook, size_t size)
{
	int saved_errno = errno;

	if (HL_SETTING(C_PAGES) && hl_tap_slots_note_mapping(hook->return_address, size)) {
		HL_PUBLISH(hl_pages.is_active, true);
		hl_look(thread, hook,
		        (struct hl_look){ .kind = HL_LOOK_MAPPING, .is_brief = size < LEAST_ARENA });
		note_growth();
	}
	errno = saved_errno;
}

void hl_taps_before_release(const struct hl_hook_frame *hook, size_t size)
{
	struct tap_call call;

	if (size < LARGE_RELEASE)
		pass(hook);
	struct hl_thread *thread = could_wait() ? NULL : begin(&call, hook);
	if (!thread)
		return;
	if (size >= LARGE_RELEASE)
		hl_look(thread, hl_thread_records() ? hook : NULL, (struct hl_look){ .is_brief = true });
	hl_timeline_before_pages_go(thread);
	finish(&call);
}

void hl_taps_after_populating(const struct hl_hook_frame *hook, uintptr_t start, uintptr_t end)
{
	struct tap_call call;

	if (!begin(&call, hook))
		return;
	hl_pages_scan_range(start, end, &(struct hl_touched){ 0 });
	finish(&call);
}

/* Work that took a period gets its look, however many calls came before. */
static void look_around_native_work(const struct hl_hook_frame *hook, enum hl_look_kind kind)
{
	struct hl_tap_gate *gate = &hl_tls.taps.allocating;

	/* The rest of the countdown was counted in advance. This call takes its place. */
	if (gate->countdown > 0)
		gate->skipped -= (uint16_t)HL_MIN(gate->skipped, gate->countdown - 1);
	gate->countdown = -1;
	pass_gate(gate, hook, (struct hl_look){ .kind = kind }, false);
}

void hl_taps_begin_native_work(const struct hl_hook_frame *hook)
{
	look_around_native_work(hook, HL_LOOK_ALLOCATING);
}

/* An extension that has mapped nothing may only have waited for input, while other threads took memory. */
void hl_taps_end_native_work(const struct hl_hook_frame *hook)
{
	look_around_native_work(hook, hl_tap_slots_cover(hook->return_address) ? HL_LOOK_JOINING
	                                                                       : HL_LOOK_RETURNING);
}

/* Whether a call that fills memory gets a look before it and one after. A large one always does. */
HL_INLINE bool is_fill_picked(size_t size)
{
	return hl_has_tls() &&
	       HL_UNLIKELY(__builtin_sub_overflow(hl_tls.taps.fill_bytes, size + BYTES_PER_FILL,
	                                          &hl_tls.taps.fill_bytes));
}

static HL_NOINLINE void before_fill(const struct hl_hook_frame *hook, size_t size)
{
	struct hl_tap_gate *gate = &hl_tls.taps.passing;

	gate->phase = (uint8_t)(gate->phase * 5 + 1);
	hl_tls.taps.fill_bytes = BYTES_PER_SAMPLE - gate->phase * (size_t)(BYTES_PER_SAMPLE / 2 / UINT8_MAX);
	/* The calls in between are not counted, so they are taken to be of this size. */
	look(hook, (struct hl_look){ .kind = HL_LOOK_PASSING,
	                             .skipped = (uint32_t)(BYTES_PER_SAMPLE /
	                                                   (HL_MIN(size, BYTES_PER_SAMPLE) + BYTES_PER_FILL)),
	                             .is_sample = true,
	                             .is_brief = true });
}

static HL_NOINLINE void after_fill(const struct hl_hook_frame *hook, const void *start, size_t size)
{
	struct tap_call call;
	struct hl_thread *thread = size >= LEAST_WATCHED_FILL && !could_wait() ? begin(&call, hook) : NULL;

	if (!thread)
		return;
	/* A call that has touched pages has paid for a look at the next one. */
	if (hl_thread_records() && hl_look_at_filled(thread, hook, (uintptr_t)start, size)) {
		hl_tls.taps.fill_bytes = HL_MIN(hl_tls.taps.fill_bytes, BYTES_PER_SAMPLE / 8);
		hl_timeline_follow_pages(thread);
	}
	finish(&call);
}

/* `filled` is how many bytes at `to` the call has written, given its `result`. The tap jumps to either
 * function, so that both see the program's frame as their caller's. */
#define DEFINE_FILL_TAP(type, name, parameters, arguments, filled) \
	static HL_NOINLINE type watch_##name parameters \
	{ \
		before_fill(HL_HOOK_FRAME, size); \
		type result = name arguments; \
		after_fill(HL_HOOK_FRAME, to, filled); \
		HL_NO_TAIL_CALL(); \
		return result; \
	} \
	static type tap_##name parameters \
	{ \
		return is_fill_picked(size) ? watch_##name arguments : name arguments; \
	}

DEFINE_FILL_TAP(void *, memset, (void *to, int byte, size_t size), (to, byte, size), size)
DEFINE_FILL_TAP(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size), size)
DEFINE_FILL_TAP(void *, memmove, (void *to, const void *from, size_t size), (to, from, size), size)
DEFINE_FILL_TAP(void *, checked_memset, (void *to, int byte, size_t size, size_t room),
                (to, byte, size, room), size)
DEFINE_FILL_TAP(void *, checked_memcpy, (void *to, const void *from, size_t size, size_t room),
                (to, from, size, room), size)
DEFINE_FILL_TAP(void *, checked_memmove, (void *to, const void *from, size_t size, size_t room),
                (to, from, size, room), size)
DEFINE_FILL_TAP(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size), (size_t)HL_MAX(result, 0))
DEFINE_FILL_TAP(ssize_t, pread64, (int fd, void *to, size_t size, off64_t offset), (fd, to, size, offset),
                (size_t)HL_MAX(result, 0))

#define DEFINE_CALL_TAP(gate, type, name, parameters, arguments) \
	static type tap_##name parameters \
	{ \
		gate(HL_HOOK_FRAME); \
		return name arguments; \
	}

DEFINE_CALL_TAP(allocate, int, pthread_mutex_trylock, (pthread_mutex_t * mutex), (mutex))
DEFINE_CALL_TAP(pass, int, clock_gettime, (clockid_t clock, struct timespec *now), (clock, now))
DEFINE_CALL_TAP(pass, ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size))
DEFINE_CALL_TAP(pass, int, poll, (struct pollfd * fds, nfds_t count, int timeout), (fds, count, timeout))
DEFINE_CALL_TAP(pass, int, epoll_wait, (int fd, struct epoll_event *events, int most, int timeout),
                (fd, events, most, timeout))
DEFINE_CALL_TAP(pass, int, pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *mutex),
                (condition, mutex))
DEFINE_CALL_TAP(pass, int, sem_wait, (sem_t * semaphore), (semaphore))
DEFINE_CALL_TAP(pass, int, nanosleep, (const struct timespec *wanted, struct timespec *left), (wanted, left))
DEFINE_CALL_TAP(pass, int, usleep, (useconds_t time), (time))
DEFINE_CALL_TAP(pass, unsigned, sleep, (unsigned time), (time))
DEFINE_CALL_TAP(pass, clock_t, clock, (void), ())

/* Runtimes reserve addresses without access, and open a part when they need it. */
static int tap_mprotect(void *start, size_t size, int access)
{
	int result = mprotect(start, size, access);
	struct tap_call call;

	if (result != 0 || access != (PROT_READ | PROT_WRITE))
		return result;
	allocate(HL_HOOK_FRAME);
	if (begin(&call, HL_HOOK_FRAME)) {
		hl_pages_expect((uintptr_t)start);
		finish(&call);
	}
	HL_NO_TAIL_CALL();
	return result;
}

/* After MADV_FREE the pages stay in RSS until the kernel needs them. A later scan notices that. */
static int tap_madvise(void *start, size_t size, int advice)
{
	struct tap_call call;

	if (advice != MADV_DONTNEED)
		return madvise(start, size, advice);
	hl_taps_before_release(HL_HOOK_FRAME, size);
	int result = madvise(start, size, advice);
	if (result == 0 && begin(&call, HL_HOOK_FRAME)) {
		hl_pages_discard((uintptr_t)start, (uintptr_t)start + size);
		finish(&call);
	}
	HL_NO_TAIL_CALL();
	return result;
}

void hl_taps_visit(hl_tap_visitor *visit, void *context)
{
#define VISIT_AS(symbol, name) visit((struct hl_tap){ symbol, (void *)tap_##name, (void *)(name) }, context)
#define VISIT(name) VISIT_AS(#name, name)
	VISIT(memset);
	VISIT(memcpy);
	VISIT(memmove);
	VISIT_AS("__memset_chk", checked_memset);
	VISIT_AS("__memcpy_chk", checked_memcpy);
	VISIT_AS("__memmove_chk", checked_memmove);
	VISIT(read);
	VISIT(pread64);
	VISIT_AS("pread", pread64);
	VISIT(pthread_mutex_trylock);
	VISIT(clock_gettime);
	VISIT(write);
	VISIT(poll);
	VISIT(epoll_wait);
	VISIT(pthread_cond_wait);
	VISIT(sem_wait);
	VISIT(nanosleep);
	VISIT(usleep);
	VISIT(sleep);
	VISIT(clock);
	VISIT(mprotect);
	VISIT(madvise);
}
