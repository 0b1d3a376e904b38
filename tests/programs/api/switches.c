/* switches SCENARIO */
#include "api.h"

#include <sys/mman.h>

static void crossing(void)
{
	void *recorded = take(1000), *grown = take(104);

	take(2008);
	heapline_disable();
	void *unrecorded = take(50008), *adopted = take(40);
	take(70008);
	free(recorded);
	kept = realloc(grown, 30008);
	heapline_enable();
	free(unrecorded);
	kept = realloc(adopted, 90008);
}

static void *take_plainly(void *unused)
{
	(void)unused;
	return take(5000);
}

static void *take_enabled(void *unused)
{
	(void)unused;
	heapline_enable();
	return take(3000);
}

static void threads(void)
{
	take(1000);
	run_thread(take_plainly, NULL);
	run_thread(take_enabled, NULL);
	run_thread(take_plainly, NULL);
}

static void main_off(void)
{
	heapline_disable();
	threads();
}

static void balanced(void)
{
	heapline_disable();
	heapline_disable();
	heapline_enable();
	take(1000);
}

static void maps(void)
{
	free(realloc(take(1000), 2008));
	kept = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void reallocs(void)
{
	for (int i = 0; i < 7; i++) {
		kept = realloc(take(24), 1000);
		kept = realloc(kept, 600);
		kept = realloc(kept, 100);
		free(kept);
	}
}

static void creeps(void)
{
	for (size_t size = 1; size < 20000; size++)
		kept = realloc(kept, size);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "crossing", crossing }, { "threads", threads },
		{ "main-off", main_off }, { "balanced", balanced },
		{ "maps", maps },         { "reallocs", reallocs },
		{ "creeps", creeps },     { 0 },
	};

	return run_named(scenarios, argv[argc - 1]);
}
