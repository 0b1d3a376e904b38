/* Known variables, dumps, recursion and stack use, for the report's lists. */
#include "cases/case.h"
#include "heapline.h"

#include <pthread.h>

char grid[3 << 20];                     // grid
static const char table[70000] = { 1 }; // table
static __thread char scratch[50000];    // scratch
extern char alias[3 << 20] __attribute__((alias("grid")));

static FRAME void odd(int depth);

static FRAME void even(int depth)
{
	static char visits[60000]; // visits

	KEEP(visits);
	if (depth)
		odd(depth - 1);
	else
		LEAK(1000);
	NO_TAIL();
}

static FRAME void odd(int depth)
{
	even(depth - 1);
	NO_TAIL();
}

static FRAME void wide(int depth)
{
	char buffer[100000];

	KEEP(buffer);
	if (depth)
		wide(depth - 1);
	else
		LEAK(24);
	KEEP(buffer);
}

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "=worker,1");
	wide(9);
	return unused;
}

int main(void)
{
	pthread_t thread;

	KEEP(table);
	KEEP(scratch);
	for (volatile int turns = 1; turns <= 5; turns++) {
		even(2 * turns);
		heapline_dump(turns == 2 ? "second, of five" : turns < 5 ? "step" : NULL);
	}
	CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
	return 0;
}
