/* hazards CASE [NUMBER]: programs that heapline's optional features must not harm. */
#include "cases/case.h"
#include "heapline.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { ROUNDS = 200 };

static int *volatile global;

/* Descriptor 3 comes and goes until that many dumps have been written. Nothing writes to the file. */
static void shuffle_descriptors(long dumps)
{
	char last[32];

	snprintf(last, sizeof last, "prof.%04ld.heap", dumps);
	CHECK(dup2(open("mine", O_WRONLY | O_CREAT, 0644), 9) == 9);
	while (access(last, F_OK) != 0)
		CHECK(dup2(9, 3) == 3 && close(3) == 0);
}

static void raise_on_own_stack(long size)
{
	char *memory = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	stack_t stack = { .ss_sp = memory + (1 << 16), .ss_size = (size_t)size };

	CHECK(mprotect(stack.ss_sp, 1 << 19, PROT_READ | PROT_WRITE) == 0 && sigaltstack(&stack, NULL) == 0);
	LEAK(1000);
	raise(SIGUSR1);
	LEAK(1000);
}

static void *read_global(void *unused)
{
	while (*global == 0) /* NOLINT(clang-analyzer-core.NullDereference) */
		continue;
	return unused;
}

/* run.ini is written at exit, before heapline-report is started. */
static void *fault_after_exit(void *unused)
{
	while (access("run.ini", F_OK) != 0)
		usleep(200);
	return read_global(unused);
}

static FRAME void allocate_and_free(void)
{
	void *volatile block = malloc(24);

	free(block);
}

#define FOUR_TIMES(call) call, call, call, call

/* For each place that is new to a thread, libunwind takes its lock. */
static void *allocate_widely(void *unused)
{
	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(allocate_and_free()))));
	return unused;
}

static void *start_threads(void *unused)
{
	for (pthread_t thread; pthread_create(&thread, NULL, allocate_widely, NULL) == 0;)
		pthread_join(thread, NULL);
	return unused;
}

static void start(void *(*run)(void *))
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
}

static void fork_among_threads(void)
{
	for (int i = 0; i < 3; i++)
		start(start_threads);
	for (int i = 0; i < ROUNDS; i++) {
		pid_t child = fork();
		if (child == 0) {
			allocate_widely(NULL);
			_exit(0);
		}
		expect_exit(child, 0);
	}
}

static void dump_long_label(void)
{
	static char label[5000];

	memset(label, 'x', sizeof label - 1);
	CHECK(heapline_dump(label) == 1);
}

int main(int argc, char **argv)
{
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (strcmp(argv[1], "descriptors") == 0)
		shuffle_descriptors(number);
	if (strcmp(argv[1], "stack") == 0)
		raise_on_own_stack(number);
	if (strcmp(argv[1], "bystander") == 0)
		start(fault_after_exit);
	if (strcmp(argv[1], "fork") == 0)
		fork_among_threads();
	if (strcmp(argv[1], "label") == 0)
		dump_long_label();
	if (strcmp(argv[1], "exec") == 0 && heapline_dump("before exec"))
		execl("/bin/true", "true", NULL);
	return puts("done") < 0;
}
