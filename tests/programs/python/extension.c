/* For ctypes, which calls these with the GIL released. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *volatile held;

__attribute__((noinline)) void grab(size_t size)
{
	held = malloc(size); // grabs
}

void through_helper(size_t size)
{
	grab(size);
	held = NULL;
}

void copy(const char *text)
{
	held = strdup(text);
}

void map(size_t size)
{
	held = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void call_back(void (*function)(void))
{
	function();
	held = NULL;
}

static void *native_thread(void *size)
{
	grab((size_t)size);
	return NULL;
}

void in_thread(size_t size)
{
	pthread_t thread;

	pthread_create(&thread, NULL, native_thread, (void *)size);
	pthread_join(thread, NULL);
}

void churn_for_ever(void)
{
	for (;;) {
		void *volatile block = malloc(100);
		free(block);
	}
}
