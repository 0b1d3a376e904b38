#include "python/waits.h"

#include "base/memory.h"
#include "base/settings.h"
#include "python/positions.h"
#include "python/roles.h"

enum { MOST_NESTED = 4 };

struct hl_wait {
	/* Workers read these. They hold while `serial` keeps the same odd value. */
	uint64_t serial;
	const struct hl_needs *binary; /* NULL if it is unknown */
	bool is_paused;
	uint32_t count;
	bool is_cut;
	uint32_t *numbers; /* of the Python frames, innermost first; some may be HL_HIDDEN_FRAME */

	const struct hl_hook_frame *hook;
	uintptr_t call; /* the return address of the call that began it */
	uint64_t forget_count;
	uintptr_t positions[]; /* those of `numbers`, as of `forget_count` */
};

/* Where a thread has taken the GIL. It may give it back, or that may have been the end of its wait. */
struct interruption {
	uintptr_t call; /* the return address of the call that took it; 0 if there is no interruption */
	const char *frame;
	uintptr_t position;
};

struct hl_waiter {
	struct hl_waiter *next;
	uint32_t count;
	uint32_t unnoted;     /* waits past MOST_NESTED, for which the innermost noted one stands */
	uintptr_t brief_call; /* the latest that took the GIL and was seen to give it back */
	struct hl_wait *waits[MOST_NESTED];                 /* outermost first */
	struct interruption interruptions[MOST_NESTED + 1]; /* by `count` */
};

struct hl_waits hl_waits HL_CACHE_LINE;

void hl_waits_reset(void)
{
	if (hl_waits.first)
		hl_waits = (struct hl_waits){ 0 };
}

struct hl_waiter *hl_waits_add_waiter(void)
{
	struct hl_waiter *waiter = hl_memory_take(sizeof *waiter);

	if (!waiter)
		return NULL;
	do
		waiter->next = HL_LOAD(hl_waits.first);
	while (!__sync_bool_compare_and_swap(&hl_waits.first, waiter->next, waiter));
	return waiter;
}

static void tell_workers(void)
{
	__atomic_add_fetch(&hl_waits.changes, 1, __ATOMIC_RELEASE);
}

static struct hl_wait *innermost(const struct hl_waiter *waiter)
{
	return waiter->count ? waiter->waits[waiter->count - 1] : NULL;
}

HL_INLINE void end_innermost(struct hl_waiter *waiter)
{
	struct hl_wait *wait = innermost(waiter);

	if (!wait)
		return;
	if (HL_UNLIKELY(waiter->unnoted)) {
		waiter->unnoted--;
		return;
	}
	HL_STORE(waiter->count, waiter->count - 1);
	HL_STORE(wait->serial, wait->serial + 1);
	HL_ORDER_STORES();
	tell_workers();
}

static HL_COLD struct hl_wait *make_wait(void)
{
	size_t depth = HL_SETTING(STACK_DEPTH);
	struct hl_wait *wait = hl_memory_take(sizeof *wait + depth * (sizeof(uintptr_t) + sizeof(uint32_t)));

	if (wait)
		wait->numbers = (uint32_t *)(wait->positions + depth);
	return wait;
}

static HL_NOINLINE bool note_frame(struct hl_wait *wait, uint32_t index, const char *frame,
                                   uintptr_t position)
{
	wait->positions[index] = position;
	HL_STORE(wait->numbers[index], hl_python_positions_number(frame, position));
	return wait->numbers[index];
}

/* Notes none for lack of memory. A loop finds most positions of its last turn in place. `form` is the
 * layout's. */
HL_INLINE void note_frames(struct hl_wait *wait, const char *frame, enum hl_position_form form)
{
	const unsigned caller = hl_python.layout.frame.caller;
	const uint64_t forget_count = HL_LOAD(hl_python_positions.forget_count);
	const uint32_t known = wait->forget_count == forget_count ? wait->count : 0;
	uint32_t count = 0;

	for (; frame; frame = hl_pointer_at(frame, caller), count++) {
		uintptr_t position = hl_python_position_of(frame, form);
		if (HL_LIKELY(count < known && wait->positions[count] == position))
			continue;
		if (count == HL_SETTING(STACK_DEPTH))
			break;
		if (!note_frame(wait, count, frame, position)) {
			count = 0;
			break;
		}
	}
	wait->forget_count = forget_count;
	HL_STORE(wait->count, count);
	HL_STORE(wait->is_cut, frame != NULL);
}

static uintptr_t position_of(const char *frame)
{
	return frame ? hl_python_position_of(frame, hl_python.layout.frame.form) : 0;
}

static void set_paused(struct hl_wait *wait, bool is_paused)
{
	if (wait && wait->is_paused != is_paused) {
		HL_STORE(wait->is_paused, is_paused);
		tell_workers();
	}
}

/* Whether releasing the GIL here only ends an interruption. It does not if the call is the one that began the
 * wait: then a loop of Python's has come round. */
static bool resume(struct hl_waiter *waiter, const char *frame, uintptr_t call)
{
	struct interruption *last = &waiter->interruptions[waiter->count];
	struct hl_wait *wait = innermost(waiter);

	if (last->frame != frame || last->position != position_of(frame) || (wait && wait->call == call))
		return false;
	if (wait)
		waiter->brief_call = last->call;
	last->call = 0;
	set_paused(wait, false);
	return true;
}

void hl_waits_begin(struct hl_waiter *waiter, const char *frame, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(waiter->interruptions[waiter->count].call) &&
	    resume(waiter, frame, hook->return_address))
		return;
	/* A nested wait is deeper on the stack. Any other was ended by a call that has no hook. */
	while (waiter->count && (uintptr_t)innermost(waiter)->hook <= (uintptr_t)hook)
		end_innermost(waiter);
	if (HL_UNLIKELY(waiter->count == MOST_NESTED)) {
		waiter->unnoted++;
		return;
	}
	if (HL_UNLIKELY(!waiter->waits[waiter->count]))
		HL_PUBLISH(waiter->waits[waiter->count], make_wait());
	struct hl_wait *wait = waiter->waits[waiter->count];
	if (!wait)
		return;
	wait->hook = hook;
	wait->call = hook->return_address;
	HL_STORE(wait->is_paused, false);
	waiter->interruptions[waiter->count + 1].call = 0;
	if (HL_UNLIKELY(HL_LOAD(hl_python_positions.is_stale)))
		HL_STORE(wait->count, 0);
	else if (HL_LIKELY(hl_python.layout.frame.form == HL_POSITION_POINTER))
		note_frames(wait, frame, HL_POSITION_POINTER);
	else
		note_frames(wait, frame, hl_python.layout.frame.form);
	HL_PUBLISH(wait->binary, hl_needs_find(hook->return_address));
	HL_PUBLISH(wait->serial, wait->serial + 1);
	HL_PUBLISH(waiter->count, waiter->count + 1);
	tell_workers();
}

void hl_waits_end(struct hl_waiter *waiter)
{
	/* A wait that is still paused was a nested one, and is over. */
	while (HL_UNLIKELY(waiter->count > 1 && innermost(waiter)->is_paused) && !waiter->unnoted)
		end_innermost(waiter);
	end_innermost(waiter);
}

void hl_waits_end_all(struct hl_waiter *waiter)
{
	while (waiter->count)
		end_innermost(waiter);
}

void hl_waits_interrupt(struct hl_waiter *waiter, const char *frame, uintptr_t call)
{
	waiter->interruptions[waiter->count] = (struct interruption){ call, frame, position_of(frame) };
	set_paused(innermost(waiter), call != waiter->brief_call);
}

void hl_waits_pass_on(struct hl_waiter *waiter, uintptr_t caller, uintptr_t function)
{
	struct hl_wait *wait = innermost(waiter);

	if (!wait || waiter->unnoted || !wait->binary || wait->binary != hl_needs_find(caller))
		return;
	HL_PUBLISH(wait->binary, hl_needs_find(function + 1));
	tell_workers();
}

/* Whether what was read from the wait since its `serial` was read is valid. */
static bool has_lasted(const struct hl_wait *wait, uint64_t serial)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return serial % 2 && HL_LOAD(wait->serial) == serial;
}

/* 0 if no frame is shown. Most waits have no worker, so it is the workers that work this out. */
static uint64_t hash_of(const struct hl_wait *wait)
{
	uint64_t hash = 0;

	for (uint32_t i = HL_LOAD(wait->count); i--;) {
		uint32_t number = HL_LOAD(wait->numbers[i]);
		if (number != HL_HIDDEN_FRAME)
			hash = hl_stack_hash(hash, number);
	}
	return hash;
}

/* Finds the thread's innermost wait that is related to found->pool. */
static bool find_related(const struct hl_waiter *waiter, struct hl_worker *found)
{
	for (uint32_t i = HL_ACQUIRE(waiter->count); i--;) {
		found->wait = HL_ACQUIRE(waiter->waits[i]);
		found->serial = HL_ACQUIRE(found->wait->serial);
		const struct hl_needs *binary = HL_ACQUIRE(found->wait->binary);
		if (!binary || !hl_needs_include(binary, found->pool))
			continue;
		if (HL_LOAD(found->wait->is_paused))
			continue;
		found->hash = hash_of(found->wait);
		if (found->hash && has_lasted(found->wait, found->serial))
			return true;
	}
	return false;
}

static void drop_wait(struct hl_worker *worker)
{
	worker->wait = NULL;
	worker->hash = 0;
}

void hl_worker_search(struct hl_worker *worker)
{
	worker->changes = HL_ACQUIRE(hl_waits.changes);
	drop_wait(worker);
	if (!worker->pool)
		return;
	struct hl_worker found = *worker;
	for (const struct hl_waiter *waiter = HL_ACQUIRE(hl_waits.first); waiter; waiter = waiter->next) {
		if (!find_related(waiter, &found))
			continue;
		if (worker->wait && worker->hash != found.hash) {
			drop_wait(worker);
			return;
		}
		*worker = found;
	}
}

/* A thread that the interpreter has started is in no pool. */
static const struct hl_needs *pool_of(const struct hl_level *native)
{
	const struct hl_level *level = native;

	while (!hl_level_is_root(level))
		level--;
	while (level++ != native) {
		uintptr_t pc = level->pc & ~HL_RULE_INTERRUPTED;
		if (hl_role_of(level->frame) == HL_ROLE_EXTENSION)
			return hl_code_has_call(hl_python.code.whole, pc) ? NULL : hl_needs_find(pc);
	}
	return NULL;
}

bool hl_worker_find_wait(struct hl_worker *worker, const struct hl_level *native)
{
	const struct hl_needs *pool = pool_of(native);

	if (pool != worker->pool) {
		worker->pool = pool;
		hl_worker_search(worker);
	}
	hl_worker_update(worker);
	return worker->wait;
}

bool hl_worker_merge_wait(struct hl_worker *worker, struct hl_stack_merge *merge)
{
	const struct hl_wait *wait = worker->wait;
	uint32_t count = HL_LOAD(wait->count);

	hl_stack_merge_frame(merge, HL_WORKER_FRAME);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t number = HL_LOAD(wait->numbers[i]);
		if (number != HL_HIDDEN_FRAME)
			hl_stack_merge_frame(merge, number);
	}
	if (HL_LOAD(wait->is_cut))
		merge->marker = HL_FRAME_CUT;
	if (has_lasted(wait, worker->serial))
		return true;
	/* Another thread may still be waiting at the same stack, so the next call must search. */
	worker->changes--;
	drop_wait(worker);
	return false;
}
