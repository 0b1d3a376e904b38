/* Threads call malloc while the thread state that they made is run by another thread, or is freed. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void Py_Initialize(void), *PyInterpreterState_Main(void), *PyThreadState_New(void *interpreter);
void *PyEval_SaveThread(void), PyEval_RestoreThread(void *state);
void PyThreadState_Clear(void *state), PyThreadState_Delete(void *state);
int PyRun_SimpleString(const char *source);

static void *_Atomic lent;
static atomic_bool is_over;

static void run(void *state, const char *source)
{
	PyEval_RestoreThread(state);
	PyRun_SimpleString(source);
	PyEval_SaveThread();
}

static void *lend(void *unused)
{
	void *state = PyThreadState_New(PyInterpreterState_Main());

	run(state, "[str(n) for n in range(1000)]");
	lent = state;
	while (!is_over) {
		void *volatile block = malloc(7777);
		free(block);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	Py_Initialize();
	void *own = PyEval_SaveThread();
	pthread_create(&thread, NULL, lend, NULL);
	while (!lent)
		continue;
	run(lent, "def down(n): return list(down(n - 1) for _ in 'a') if n else 0\n"
	          "for n in range(4000): down(n % 50)");
	PyEval_RestoreThread(own);
	PyThreadState_Clear(lent);
	PyThreadState_Delete(lent);
	for (size_t size = 16; size < 2000; size += 8)
		lent = memset(malloc(size), 0xab, size);
	PyRun_SimpleString("import time; time.sleep(0.05)");
	is_over = true;
	pthread_join(thread, NULL);
	puts("ok");
	return 0;
}
