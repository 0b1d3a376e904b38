/* Stands for an extension module that needs pool.c's library. workers.py calls it with the GIL held. */
#include <pthread.h>
#include <stddef.h>

void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *state);
void PyEval_AcquireThread(void *state);

void pool_run(void (*function)(size_t size), size_t size);
void pool_allocate(size_t size);
void pool_park(void);

void run(void (*function)(size_t size), size_t size)
{
	void *state = PyEval_SaveThread();

	pool_run(function, size);
	PyEval_RestoreThread(state);
}

void park(void)
{
	void *state = PyEval_SaveThread();

	pool_park();
	PyEval_RestoreThread(state);
}

/* Takes the GIL for a while, as pybind11 does. */
void run_with_interruption(size_t size)
{
	void *state = PyEval_SaveThread();

	for (volatile int turn = 0; turn < 2; turn++) {
		PyEval_AcquireThread(state);
		if (turn)
			pool_run(pool_allocate, size);
		PyEval_SaveThread();
	}
	pool_run(pool_allocate, size);
	PyEval_RestoreThread(state);
}

void run_and_acquire(size_t size)
{
	void *state = PyEval_SaveThread();

	pool_run(pool_allocate, size);
	PyEval_AcquireThread(state);
	__asm__ volatile("");
}

void run_after_callback(void (*callback)(void), size_t size)
{
	void *state = PyEval_SaveThread();

	callback();
	pool_run(pool_allocate, size);
	PyEval_RestoreThread(state);
}

void end_while_waiting(pthread_t *self)
{
	*self = pthread_self();
	PyEval_SaveThread();
	pthread_exit(NULL);
}
