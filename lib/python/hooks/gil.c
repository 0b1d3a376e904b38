/* Python may end a thread that asks for the GIL, or never return to it. So no wrapper holds anything while
 * the real function runs. */
#include "python/hooks/gil.h"

#include "base/program.h"
#include "bind/slots.h"
#include "hooks/call.h"
#include "hooks/taps/taps.h"
#include "python/stack.h"
#include "python/states.h"

#include <string.h>

/* The functions that end a wait come first, because they must be hooked first. */
enum import { RESTORE, ACQUIRE, SAVE, FOREIGN_CALL, IMPORT_COUNT };

static const char *const names[IMPORT_COUNT] = { "PyEval_RestoreThread", "PyEval_AcquireThread",
	                                         "PyEval_SaveThread", "ffi_call" };

typedef void foreign_call(void *signature, void *function, void *result, void **arguments);

static struct {
	const struct link_map *python; /* published after the functions */
	void *functions[FOREIGN_CALL];
	foreign_call *foreign_calls[2]; /* ctypes and cffi may each have their own libffi */
} real;

/* A thread may end in the middle of a wait, by pthread_exit or by cancellation. */
static struct {
	int (*set)(pthread_key_t key, const void *value); /* NULL if there is no key */
	pthread_key_t key;
} thread_end;

static void on_end_of_thread(void *stack)
{
	struct hl_python_stack *python = stack;

	/* In a forked child, the key may still have its value from the parent. */
	if (hl_start() != HL_MODE_PROFILE || !hl_tls.thread || hl_tls.thread->stack.python != python)
		return;
	hl_waits_end_all(python->waiter);
	python->is_end_watched = false;
}

static HL_COLD bool become_waiter(struct hl_python_stack *python)
{
	if (!python->waiter && !(python->waiter = hl_waits_add_waiter()))
		return false;
	if (thread_end.set)
		thread_end.set(thread_end.key, python);
	return python->is_end_watched = true;
}

/* The thread's waits, with the hook guard held. NULL, with nothing held, if it can have none. */
HL_INLINE struct hl_waiter *hold_waiter(struct hl_hook_call *call)
{
	if (HL_UNLIKELY(!hl_call_begin(call, __builtin_dwarf_cfa())))
		return NULL;
	struct hl_python_stack *python = HL_LIKELY(call->mode == HL_MODE_PROFILE && call->thread)
	                                         ? hl_python_stack_of(&call->thread->stack)
	                                         : NULL;
	if (HL_LIKELY(python && (python->is_end_watched || become_waiter(python))))
		return python->waiter;
	hl_guard_restore(call->guard);
	return NULL;
}

/* Needs the GIL. Asking for the thread state may call malloc, so the hook guard must not be held. */
static const char *running_frame(void)
{
	return HL_ACQUIRE(hl_python.state) == HL_PYTHON_RUNNING ? hl_states_running_frame() : NULL;
}

static void *save_thread(void)
{
	if (hl_taps_are_on())
		hl_taps_begin_native_work(HL_HOOK_FRAME);

	const char *frame = running_frame();
	struct hl_hook_call call;
	struct hl_waiter *waiter = hold_waiter(&call);

	if (waiter) {
		hl_waits_begin(waiter, frame, HL_HOOK_FRAME);
		hl_guard_restore(call.guard);
	}
	return ((void *(*)(void))real.functions[SAVE])();
}

static void restore_thread(void *state)
{
	if (hl_taps_are_on())
		hl_taps_end_native_work(HL_HOOK_FRAME);

	struct hl_hook_call call;
	struct hl_waiter *waiter = hold_waiter(&call);

	if (waiter) {
		hl_waits_end(waiter);
		hl_guard_restore(call.guard);
	}
	((void (*)(void *))real.functions[RESTORE])(state);
}

/* pybind11 takes the GIL for a while with this, as DuckDB does to check for signals. It gives the GIL back
 * with PyEval_SaveThread. Other extensions end their waits with it. PyGILState_Ensure and PyGILState_Release
 * need no hooks, since they come in pairs. */
static void acquire_thread(void *state)
{
	((void (*)(void *))real.functions[ACQUIRE])(state);

	const char *frame = running_frame();
	struct hl_hook_call call;
	struct hl_waiter *waiter = hold_waiter(&call);
	if (waiter) {
		hl_waits_interrupt(waiter, frame, (uintptr_t)__builtin_return_address(0));
		hl_guard_restore(call.guard);
	}
}

/* ctypes and cffi release the GIL for a library that they do not need, and call it through libffi. */
static void pass_wait_on(const void *caller, const void *function)
{
	struct hl_hook_call call;
	struct hl_waiter *waiter = hold_waiter(&call);

	if (waiter) {
		hl_waits_pass_on(waiter, (uintptr_t)caller, (uintptr_t)function);
		hl_guard_restore(call.guard);
	}
}

static void call_first_libffi(void *signature, void *function, void *result, void **arguments)
{
	pass_wait_on(__builtin_return_address(0), function);
	real.foreign_calls[0](signature, function, result, arguments);
}

static void call_second_libffi(void *signature, void *function, void *result, void **arguments)
{
	pass_wait_on(__builtin_return_address(0), function);
	real.foreign_calls[1](signature, function, result, arguments);
}

/* A name can have a slot for calls, and one for its address. */
struct found_slots {
	void **of[IMPORT_COUNT][2];
};

static void note_slot(struct hl_slot slot, void *context)
{
	struct found_slots *found = context;

	for (int i = 0; i < IMPORT_COUNT; i++)
		if (*slot.name == *names[i] && strcmp(slot.name, names[i]) == 0)
			found->of[i][found->of[i][0] != NULL] = slot.address;
}

/* The wrapper for a slot that holds `target`, or NULL if it is not certain where the slot leads. */
static void *wrapper_for(enum import import, void *target, const struct hl_object *object)
{
	static void *const wrappers[] = { restore_thread, acquire_thread, save_thread, call_first_libffi,
		                          call_second_libffi };
	bool is_lazy = hl_object_holds(object, (uintptr_t)target);

	/* A lazy slot will be bound to the first Python in the loader's order. That is certain to be this one
	 * only if it came with the program. */
	if (import != FOREIGN_CALL)
		return target == real.functions[import] || target == wrappers[import] ||
		                       (is_lazy && hl_program_came_with(real.python))
		               ? wrappers[import]
		               : NULL;
	for (int i = 0; i < 2 && target && !is_lazy; i++) {
		if (!real.foreign_calls[i])
			HL_PUBLISH(real.foreign_calls[i], target);
		if (target == real.foreign_calls[i] || target == wrappers[FOREIGN_CALL + i])
			return wrappers[FOREIGN_CALL + i];
	}
	return NULL;
}

static void hook_binary(const struct hl_object *object)
{
	struct hl_loaded_binary binary = hl_object_binary(object);
	struct found_slots found = { 0 };

	if (object->map == real.python)
		return;
	hl_slots_visit(object->map, note_slot, &found);
	if (!found.of[RESTORE][0] && !found.of[ACQUIRE][0])
		return;
	for (int import = 0; import < IMPORT_COUNT; import++) {
		for (int i = 0; i < 2 && found.of[import][i]; i++) {
			void *wrapper = wrapper_for(import, *found.of[import][i], object);
			if (!wrapper || !hl_slot_write(binary, found.of[import][i], wrapper))
				return;
		}
	}
}

void hl_gil_examine(const struct hl_object *object)
{
	if (HL_ACQUIRE(real.python) && real.python == HL_LOAD(hl_python.binary))
		hl_needs_add(object, hook_binary);
}

static void watch_ends_of_threads(void)
{
	enum { KEYS_WITHOUT_MALLOC = 32 };
	HL_FIND_NEXT(pthread_key_create);

	if (next && next(&thread_end.key, on_end_of_thread) == 0 && thread_end.key < KEYS_WITHOUT_MALLOC)
		thread_end.set = HL_NEXT(pthread_setspecific);
}

void hl_gil_start(void)
{
	struct hl_object object;

	if (!HL_SETTING(PYTHON_WORKERS) || !hl_python_stack_is_wanted())
		return;
	for (int import = 0; import < FOREIGN_CALL; import++)
		if (!(real.functions[import] = hl_symbol_in(hl_python.binary, names[import]).address))
			return;
	bool is_first = !real.python;
	HL_PUBLISH(real.python, hl_python.binary);
	if (!is_first)
		return;
	watch_ends_of_threads();
	for (const struct link_map *map = _r_debug.r_map; map; map = hl_program_next_library(map))
		if (hl_object_find((uintptr_t)map->l_ld, &object))
			hl_gil_examine(&object);
}
