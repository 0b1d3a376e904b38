/* A library with one worker thread, for workers.py. It knows nothing of Python. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct {
	void (*function)(size_t size);
	size_t size;
} task;
static sem_t has_task, is_done, has_parked, may_leave;
static void *volatile kept;

__attribute__((noinline)) void pool_allocate(size_t size)
{
	kept = malloc(size);
}

void pool_map(size_t size)
{
	kept = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Often enough for the stack to get a signature. */
void pool_churn(size_t size)
{
	for (int i = 0; i < 5000; i++) {
		pool_allocate(size);
		free(kept);
	}
}

static void *work(void *unused)
{
	while (sem_wait(&has_task) == 0) {
		task.function(task.size);
		sem_post(&is_done);
	}
	return unused;
}

/* Also for a forked child. */
void pool_start(void)
{
	pthread_t thread;

	sem_init(&has_task, 0, 0);
	sem_init(&is_done, 0, 0);
	sem_init(&has_parked, 0, 0);
	sem_init(&may_leave, 0, 0);
	pthread_create(&thread, NULL, work, NULL);
	pthread_setname_np(thread, "pool");
}

void pool_run(void (*function)(size_t size), size_t size)
{
	task.function = function;
	task.size = size;
	sem_post(&has_task);
	sem_wait(&is_done);
}

/* Stays in the library until pool_unpark. */
void pool_park(void)
{
	sem_post(&has_parked);
	sem_wait(&may_leave);
}

int pool_has_parked(void)
{
	return sem_trywait(&has_parked) == 0;
}

void pool_unpark(void)
{
	sem_post(&may_leave);
}
