/* Makes calls for a trace or a sampled profile. The first argument says which. */
#include "exact/print.h"

#include <fcntl.h>
#include <heapline.h>
#include <sys/resource.h>

enum { THREADS = 4, SLOTS = 64, ROUNDS = 20000, PAGE = 4096 };

static void *slots[SLOTS];

static void *map(size_t size)
{
	return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Prints the addresses in the order of the calls. */
FRAME void each_call(void)
{
	void *block = malloc(100);
	PRINT("%lu\n", (uintptr_t)block);
	block = realloc(block, 5000);
	PRINT("%lu\n", (uintptr_t)block);
	volatile size_t too_much = SIZE_MAX / 2;
	CHECK(!malloc(too_much) && !realloc(block, too_much));
	free(block);
	void *pages = map(5000);
	PRINT("%lu\n", (uintptr_t)pages);
	pages = mremap(pages, 5000, 100 * PAGE, MREMAP_MAYMOVE);
	PRINT("%lu\n", (uintptr_t)pages);
	CHECK(munmap((char *)pages + 1, PAGE) < 0 && munmap(pages, 100 * PAGE) == 0);
	heapline_disable();
	block = malloc(300);
	KEEP(block);
	heapline_enable();
	free(block);
	CHECK(dup(1) == 3);
}

/* Threads resize and free each other's blocks. */
FRAME void *swap_blocks(void *number)
{
	for (size_t i = 0; i < ROUNDS; i++) {
		void *block = malloc(2000 + i % 7 * 400);
		block = __atomic_exchange_n(&slots[(i + (size_t)number) % SLOTS], block, __ATOMIC_ACQ_REL);
		block = realloc(block, 1500 + i % 11 * 500);
		KEEP(block);
		free(block);
		if (i % 16 == 0)
			CHECK(!munmap(mremap(map(PAGE), PAGE, 3 * PAGE, MREMAP_MAYMOVE), 3 * PAGE));
	}
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, swap_blocks, (void *)i));
	for (size_t i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

static void print_totals(void)
{
	struct heapline_stats stats = { 0 };

	heapline_get_stats(&stats);
	PRINT("%lu %lu %ld\n", stats.allocs, stats.frees, stats.live_bytes);
}

static void with_child(void)
{
	void *inherited = malloc(1001);

	KEEP(inherited);
	churn(1000);
	pid_t child = fork();
	if (child == 0) {
		free(inherited);
		churn(2000);
		LEAK(1002);
		_exit(0);
	}
	expect_exit(child, 0);
	LEAK(1003);
}

int main(int count, char **arguments)
{
	const char *how = arguments[1];

	if (!strcmp(how, "each"))
		each_call();
	if (!strcmp(how, "threads") || !strcmp(how, "killed")) {
		run_threads();
		print_totals();
	}
	if (!strcmp(how, "killed"))
		raise(SIGKILL);
	if (!strcmp(how, "fork"))
		with_child();
	if (!strcmp(how, "limited")) {
		CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 256 << 10, 256 << 10 }));
		errno = EDOM;
		churn(10000);
		CHECK(errno == EDOM);
	}
	if (!strcmp(how, "exec")) {
		LEAK((size_t)atol(arguments[2]));
		execv(arguments[3], arguments + 3);
		LEAK(1004);
	}
	if (!strcmp(how, "leak"))
		LEAK((size_t)atol(arguments[count - 1]));
	return 0;
}
