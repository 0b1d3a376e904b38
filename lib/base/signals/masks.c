#include "base/signals/masks.h"

#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"

#include <pthread.h>
#include <string.h>

#define BUS HL_SIGNAL_BIT(SIGBUS)
#define OTHER_FAULTS (HL_SIGNAL_BIT(SIGSEGV) | HL_SIGNAL_BIT(SIGILL) | HL_SIGNAL_BIT(SIGFPE))
/* The kernel or glibc drop these from any mask. */
#define UNBLOCKABLE (HL_SIGNAL_BIT(SIGKILL) | HL_SIGNAL_BIT(SIGSTOP) | HL_SIGNAL_BIT(32) | HL_SIGNAL_BIT(33))

static struct {
	bool is_on;
	const struct hl_tls *first_thread;
	bool spares_bus;   /* some mask of the program's had the other faults and not SIGBUS */
	bool has_deferred; /* a SIGBUS may be pending */
} masks;

/* glibc blocks all signals in a detached thread that ends, and then frees the TLS of earlier threads. A key's
 * destructor is heapline's last chance to notice the end. */
static struct {
	__typeof__(pthread_key_create) *create;
	__typeof__(pthread_setspecific) *set;
	pthread_key_t key;
	enum { KEY_UNMADE, KEY_UNUSABLE, KEY_READY } state;
} thread_end;

static uint64_t bits_of(const sigset_t *set)
{
	uint64_t bits;

	memcpy(&bits, set, sizeof bits);
	return bits;
}

static uint64_t real_mask(void)
{
	return hl_sys_mask(SIG_BLOCK, 0);
}

static void note_mask(uint64_t mask)
{
	if ((mask & (OTHER_FAULTS | BUS)) == OTHER_FAULTS)
		HL_STORE(masks.spares_bus, true);
}

/* The evidence for whether SIGBUS is hidden from a thread's real mask. */
struct mask_clues {
	uint64_t hidden_in;
	bool spares_bus;
};

static struct mask_clues clues_now(void)
{
	return (struct mask_clues){ hl_tls.bus_hidden_in, HL_LOAD(masks.spares_bus) };
}

/* A running handler only adds signals to the mask from which SIGBUS was hidden. If any signal of that mask is
 * unblocked, siglongjmp or a handler's return has replaced the mask. */
static bool is_hidden(uint64_t real, struct mask_clues clues)
{
	if (real & BUS)
		return false;
	return (clues.hidden_in && !(clues.hidden_in & ~(real | BUS | UNBLOCKABLE))) ||
	       ((real & OTHER_FAULTS) == OTHER_FAULTS && !clues.spares_bus);
}

static uint64_t adopt(void)
{
	uint64_t real = real_mask();

	if (real & BUS) {
		hl_tls.bus_hidden_in = real;
		hl_sys_mask(SIG_UNBLOCK, BUS);
	}
	return real;
}

void hl_masks_start(void)
{
	thread_end.create = hl_symbol_next("pthread_key_create").address;
	thread_end.set = hl_symbol_next("pthread_setspecific").address;
	masks.first_thread = &hl_tls;
	note_mask(adopt());
	HL_PUBLISH(masks.is_on, true);
}

void hl_mask_adopt(void)
{
	if (HL_LOAD(masks.is_on))
		adopt();
}

/* From HL_GUARD_ENDING on, each malloc or free of the thread costs a system call to unblock SIGBUS. So this
 * destructor sets its key again, and acts only in the second round of destructors, after the program's
 * own. */
static void on_end_of_thread(void *round)
{
	if (round == &thread_end)
		thread_end.set(thread_end.key, &masks);
	else if (hl_tls.guard == (uintptr_t)hl_tls.thread)
		hl_guard_restore(HL_GUARD_ENDING);
}

static void watch_for_end(void)
{
	enum { KEYS_WITHOUT_MALLOC = 32 };

	if (!thread_end.create || !thread_end.set)
		return;
	if (__sync_bool_compare_and_swap(&thread_end.state, KEY_UNMADE, KEY_UNUSABLE) &&
	    thread_end.create(&thread_end.key, on_end_of_thread) == 0 && thread_end.key < KEYS_WITHOUT_MALLOC)
		HL_PUBLISH(thread_end.state, KEY_READY);
	if (HL_ACQUIRE(thread_end.state) == KEY_READY)
		thread_end.set(thread_end.key, &thread_end);
}

void hl_mask_adopt_thread(void)
{
	if (!HL_ACQUIRE(masks.is_on) || masks.first_thread == &hl_tls)
		return;
	/* The thread may be in the program's SIGBUS handler, whose mask ends when it returns. */
	if (!hl_tls.has_handled_bus)
		adopt();
	watch_for_end();
}

bool hl_mask_reveal(void)
{
	bool was_hidden = HL_LOAD(masks.is_on) && is_hidden(real_mask(), clues_now());

	if (was_hidden)
		hl_sys_mask(SIG_BLOCK, BUS);
	return was_hidden;
}

static const sigset_t *without_bus(const sigset_t *set, sigset_t *copy)
{
	uint64_t bits = bits_of(set) & ~BUS;

	sigemptyset(copy);
	return memcpy(copy, &bits, sizeof bits);
}

int hl_mask_change(hl_mask_changer *real, int how, const sigset_t *set, sigset_t *old)
{
	if (!HL_LOAD(masks.is_on) || !hl_has_tls() ||
	    (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
		return real(how, set, old);
	uint64_t asked = set ? bits_of(set) : 0;
	struct mask_clues clues = clues_now();
	sigset_t copy, unwanted;

	how = set ? how : SIG_BLOCK;
	/* A SIGBUS that is really blocked stays blocked: the program's handler is running, or a SIGBUS is
	 * pending. */
	if (asked & BUS && (how == SIG_BLOCK || (how == SIG_SETMASK && !(real_mask() & BUS)))) {
		set = without_bus(set, &copy);
	} else if (how == SIG_SETMASK || asked & BUS) {
		/* The clues must be right when the call itself delivers a pending SIGBUS. */
		hl_tls.bus_hidden_in = 0;
		note_mask(how == SIG_SETMASK ? asked : real_mask() & ~asked);
	}
	/* The kernel writes to the program's own set, so a bad pointer gives EFAULT. */
	old = old ? old : &unwanted;
	int result = real(how, set, old);
	if (result != 0)
		return result;

	uint64_t before = bits_of(old), was = before | (is_hidden(before, clues) ? BUS : 0);
	uint64_t now = how == SIG_BLOCK ? was | asked : how == SIG_UNBLOCK ? was & ~asked : asked;
	note_mask(now);
	hl_tls.bus_hidden_in = now & BUS && !(before & BUS) ? now : 0;
	memcpy(old, &was, sizeof was);
	return 0;
}

const sigset_t *hl_mask_hide(const sigset_t *set, sigset_t *copy)
{
	if (!set)
		return NULL;
	note_mask(bits_of(set));
	/* A pending SIGBUS would end each wait at once. */
	bool hides = HL_LOAD(masks.is_on) && bits_of(set) & BUS &&
	             !(HL_LOAD(masks.has_deferred) && real_mask() & BUS);
	return hides ? without_bus(set, copy) : set;
}

bool hl_mask_is_hiding(const sigset_t *set)
{
	return is_hidden(bits_of(set), clues_now());
}

void hl_mask_defer(sigset_t *set)
{
	HL_STORE(masks.has_deferred, true);
	sigaddset(set, SIGBUS);
}

void hl_mask_note_handler(void)
{
	hl_tls.has_handled_bus = true;
}
