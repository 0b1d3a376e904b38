/* Tells heapline of the blocks of pools, in the scene that the argument names. Neither pools nor blocks are
 * ever read, so most are plain numbers. */
#include <heapline.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define AT(number) ((void *)(uintptr_t)(number))
#define ALLOCATOR(name) \
	static __attribute__((noinline)) void name(uintptr_t pool, uintptr_t block, size_t size) \
	{ \
		heapline_pool_alloc(AT(pool), AT(block), size); \
		__asm__ volatile("" : : "r"(#name)); \
	}

ALLOCATOR(first)
ALLOCATOR(second)
ALLOCATOR(third)

enum { A = 1, B, C, BASE = 1 << 20, THREADS = 4, CROWD = 16, ROUNDS = 50000 };

static long amount;

static void basic(void)
{
	errno = EDOM;
	heapline_pool_name(AT(A), "nodes");
	for (int i = 0; i < 10; i++)
		first(A, BASE + 100 * i, 100);
	for (int i = 0; i < 4; i++)
		heapline_pool_free(AT(A), AT(BASE + 100 * i));
	second(B, 2 * BASE, 700); /* the peak of all: 600 + 700 */
	heapline_dump("full");
	heapline_pool_reset(AT(A));
	third(A, BASE, 50);
	if (errno != EDOM)
		abort();
}

static void killed(void)
{
	basic();
	raise(SIGKILL);
}

static void odd(void)
{
	first(A, 0, 100);
	heapline_pool_free(AT(A), NULL);
	heapline_pool_free(AT(A), AT(BASE));
	heapline_pool_reset(AT(C));
	first(0, BASE, 0);
	second(A, BASE, 100);
	second(A, BASE, 30);
	heapline_pool_free(AT(B), AT(BASE));
	third(B, BASE, 7);
	heapline_pool_free(AT(B), AT(BASE));
	heapline_pool_free(AT(B), AT(BASE));
}

static void impossible(void)
{
	first(A, BASE, SIZE_MAX);
	second(A, BASE, 10);
}

static void late_name(void)
{
	first(A, BASE, 100);
	first(B, 2 * BASE, 10);
	heapline_pool_name(AT(A), "late");
	heapline_pool_reset(AT(A));
	heapline_pool_name(AT(A), NULL);
	second(A, BASE, 20);
}

static void strange_name(void)
{
	char name[400] = "</script><b>\033[31m\n\xff";

	memset(name + strlen(name), 'x', 300);
	heapline_pool_name(AT(A), name);
	first(A, BASE, 100);
}

static void carved(void)
{
	heapline_pool_name(AT(A), "arena");
	heapline_pool_name(AT(B), "slab");
	heapline_pool_name(AT(C), "nodes");
	first(A, BASE, 10000);
	second(B, BASE, 4000);
	for (int i = 0; i < 10; i++)
		third(C, BASE + 100 * i, 100);
	heapline_dump("nested");
	heapline_pool_free(AT(C), AT(BASE));
	heapline_pool_free(AT(B), AT(BASE));
	heapline_dump("orphans");
	heapline_pool_reset(AT(C));
}

static void late_pool(void)
{
	first(A, BASE, 10000);
	second(B, BASE, 4000);
}

/* Each request has a pool at an address of its own. */
static void requests(void)
{
	heapline_pool_name(AT(A), "rare");
	for (long i = 1; i <= amount; i++) {
		heapline_pool_name(AT(64 * i), "request");
		first(64 * i, BASE, 100);
		heapline_pool_reset(AT(64 * i));
	}
	second(A, BASE, 10);
}

static void many_names(void)
{
	char name[32];

	for (int i = 0; i < 10000; i++) {
		if (i < 5000)
			snprintf(name, sizeof name, "request-%d", i);
		else
			snprintf(name, sizeof name, "%c%c%c", 'g' + i % 20, 'g' + i / 20 % 20,
			         'g' + i / 400 % 20);
		heapline_pool_name(AT(A), name);
		first(A, BASE, 100);
		heapline_pool_reset(AT(A));
	}
}

static void many_blocks(void)
{
	for (long i = 0; i < amount; i++)
		first(A + i % 2, BASE + 16 * i, 16);
	for (long i = 0; i < amount; i += 4)
		heapline_pool_free(AT(A), AT(BASE + 16 * i));
	heapline_pool_reset(AT(B));
}

/* Blocks of all sizes overlap and nest in any order, and their pools change names. */
static void shuffled(void)
{
	static const char *const names[] = { NULL, "a", "b" };
	uint64_t state = 1;

	for (long allocs = 0; allocs < amount;) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		unsigned call = state >> 56, pool = (state >> 50) % 8, shift = 2 * ((state >> 44) % 7) + 6;
		uintptr_t block = BASE + ((state >> 20) % (1 << 19) >> shift << shift);
		if (call == 0) {
			heapline_pool_reset(AT(pool));
		} else if (call == 1) {
			heapline_pool_name(AT(pool), names[shift % 3]);
		} else if (call < 128) {
			heapline_pool_free(AT(pool), AT(block));
		} else {
			first(pool, block, (size_t)1 << shift);
			allocs++;
		}
	}
	for (int pool = 0; pool < 8; pool++)
		heapline_pool_reset(AT(pool));
	second(A, BASE, 1 << 19);
}

static void disabled(void)
{
	first(A, BASE, 100);
	first(A, BASE + 100, 100);
	heapline_disable();
	second(A, 2 * BASE, 50);
	heapline_pool_free(AT(A), AT(BASE));
	heapline_enable();
}

static void forks(void)
{
	heapline_pool_name(AT(A), "nodes");
	first(A, BASE, 100);
	first(A, BASE + 100, 100);
	first(B, 2 * BASE, 30);
	if (fork() == 0) {
		second(A, 3 * BASE, 5);
		heapline_pool_free(AT(A), AT(BASE));
		heapline_pool_name(AT(B), "adopted");
		exit(0);
	}
	wait(NULL);
}

static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
	third(C, BASE + 8 * (uintptr_t)__atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED), 8);
	(void)number;
}

static void *churn(void *own)
{
	for (int i = 0; i < ROUNDS; i++) {
		first(A, (uintptr_t)own, 64);
		heapline_pool_free(AT(A), own);
	}
	second(A, (uintptr_t)own, 64);
	return NULL;
}

/* Prints how often the handler has run. With an amount, it forks so often meanwhile. */
static void threads(void)
{
	pthread_t threads[THREADS];

	heapline_pool_name(AT(C), "handler");
	first(B, BASE, 1);
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, amount ? 0 : 500 } }, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, churn, AT(2 * BASE + 64 * i));
	for (int i = 0; i < amount; i++) {
		if (fork() == 0) {
			heapline_pool_reset(AT(A));
			exit(0);
		}
		wait(NULL);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	signal(SIGALRM, SIG_IGN);
	printf("%d\n", signals);
}

static sem_t has_run, has_stopped, may_go_on;
static volatile sig_atomic_t is_over;

static void on_stop(int number)
{
	sem_post(&has_stopped);
	sem_wait(&may_go_on);
	(void)number;
}

static void *mutate(void *unused)
{
	for (int i = 0; !is_over; i++) {
		first(A, BASE, 64);
		heapline_pool_free(AT(A), AT(BASE));
		if (i % 64 == 63)
			sem_post(&has_run);
	}
	return unused;
}

/* As a garbage collector does, this stops another thread wherever it is, and frees blocks meanwhile. */
static void collects(void)
{
	enum { BLOCKS = 5000 };
	pthread_t thread;

	sem_init(&has_run, 0, 0);
	sem_init(&has_stopped, 0, 0);
	sem_init(&may_go_on, 0, 0);
	heapline_pool_name(AT(B), "collected");
	signal(SIGUSR1, on_stop);
	pthread_create(&thread, NULL, mutate, NULL);
	for (int round = 0; round < amount; round++) {
		for (int i = 0; i < BLOCKS; i++)
			second(B, 2 * BASE + 16 * i, 16);
		while (sem_trywait(&has_run) == 0)
			continue;
		sem_wait(&has_run);
		usleep(200); /* or it would mostly be stopped in sem_post */
		pthread_kill(thread, SIGUSR1);
		sem_wait(&has_stopped);
		for (int i = 0; i < BLOCKS; i++)
			heapline_pool_free(AT(B), AT(2 * BASE + 16 * i));
		sem_post(&may_go_on);
	}
	is_over = 1;
	pthread_join(thread, NULL);
}

static void on_pause(int number)
{
	usleep(8000);
	(void)number;
}

static void *churn_and_tell(void *own)
{
	for (int i = 0; i < amount; i++)
		churn(own);
	sem_post(&has_run);
	return NULL;
}

/* More threads than processors, each of which is held up now and then. */
static void crowd(void)
{
	pthread_t threads[CROWD];

	sem_init(&has_run, 0, 0);
	signal(SIGUSR1, on_pause);
	for (int i = 0; i < CROWD; i++)
		pthread_create(&threads[i], NULL, churn_and_tell, AT(BASE + 64 * i));
	for (int turn = 0, ended = 0; ended < CROWD; turn++) {
		pthread_kill(threads[turn % CROWD], SIGUSR1);
		usleep(2000);
		ended += sem_trywait(&has_run) == 0;
	}
}

/* It never calls malloc. */
static void grows(void)
{
	heapline_pool_name(AT(A), "sessions");
	for (int i = 0; i < 600; i++) {
		first(A, BASE + 1000 * i, 1000);
		second(B, 2 * BASE, 500);
		heapline_pool_reset(AT(B));
		usleep(1000000);
	}
}

/* As heaptrack_api.h declares them. */
__attribute__((weak)) void heaptrack_malloc(void *block, size_t size);
__attribute__((weak)) void heaptrack_realloc(void *old, size_t size, void *block);
__attribute__((weak)) void heaptrack_free(void *block);

static __attribute__((noinline)) void heaptrack(void)
{
	char *chunk = malloc(4008);

	heaptrack_malloc(chunk, 100);
	heaptrack_malloc(chunk + 100, 200);
	heaptrack_realloc(chunk, 1000, chunk + 1000);
	heaptrack_realloc(chunk + 1000, 9000, NULL);
	heaptrack_free(chunk + 100);
	heaptrack_free(NULL);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
#define SCENE(name) \
	if (strcmp(argv[1], #name) == 0) \
		name();
	amount = argc > 2 ? atol(argv[2]) : 0;
	/* clang-format off */
	SCENE(basic) SCENE(killed) SCENE(odd) SCENE(impossible) SCENE(late_name) SCENE(strange_name) SCENE(carved)
	SCENE(requests) SCENE(many_names) SCENE(many_blocks) SCENE(disabled) SCENE(forks) SCENE(threads)
	SCENE(grows) SCENE(heaptrack) SCENE(shuffled) SCENE(collects) SCENE(late_pool) SCENE(crowd)
		/* clang-format on */
		return 0;
}
