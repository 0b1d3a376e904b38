// rounds WORK ROUNDS: does the work that often to warm up, and that often again between two printings of the
// path counters. Each round frees one block and allocates one, from one of three stacks.
#include <heapline.h>

#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

extern "C" __attribute__((weak)) void heapline_print_paths();

#define FRAME extern "C" __attribute__((noinline))

static void *volatile slots[64];
static const char *work;
static long rounds;

static bool is(const char *name)
{
	return strcmp(work, name) == 0;
}

FRAME void replace(void *volatile *slot, size_t size)
{
	if (is("realloc")) {
		*slot = realloc(*slot, size);
	} else if (is("new")) {
		delete[] static_cast<char *>(*slot);
		*slot = new char[size];
	} else {
		free(*slot);
		*slot = size % 2 ? malloc(size) : calloc(1, size);
	}
}

FRAME void descend(int levels, void *volatile *slot, size_t size)
{
	if (levels)
		descend(levels - 1, slot, size);
	else
		replace(slot, size);
	__asm__ volatile(""); // no tail call
}

FRAME void run_rounds()
{
	for (long i = 0; i < rounds; i++) {
		if (is("tags"))
			heapline_tag_push(i % 2 ? "odd" : "even");
		// Every fourth round frees the block of the round before, which makes that a temporary.
		descend(static_cast<int>(i % 3), &slots[(i - (i % 4 == 3)) % 64], 1 + i % 53);
		if (is("tags"))
			heapline_tag_pop();
	}
}

static void run_twice()
{
	for (volatile int pass = 0; pass < 2; pass = pass + 1) {
		run_rounds();
		if (heapline_print_paths)
			heapline_print_paths();
	}
}

int main(int, char **argv)
{
	work = argv[1];
	rounds = atol(argv[2]);
	if (strstr(work, "disable"))
		heapline_disable();
	if (strstr(work, "enable"))
		heapline_enable();
	if (strstr(work, "fork") && fork() > 0)
		return wait(nullptr) < 0;
	if (is("thread"))
		std::thread(run_twice).join();
	else
		run_twice();
}
