/* threads SCENARIO */
#include "api.h"

#include <stdio.h>
#include <sys/prctl.h>

static pthread_barrier_t barrier;

static void meet(void)
{
	pthread_barrier_wait(&barrier);
}

static void name_self(const char *name)
{
	REQUIRE(pthread_setname_np(pthread_self(), name) == 0);
}

static void *name_then_take(void *name)
{
	name_self(name);
	return take(1000);
}

static void *take_then_name(void *name)
{
	take(2008);
	name_self(name);
	return NULL;
}

static void *take_around_prctl(void *name)
{
	take(1000);
	prctl(PR_SET_NAME, name);
	return take(2008);
}

static void *be_named(void *first_size)
{
	if (first_size)
		take((size_t)first_size);
	meet();
	meet();
	for (int i = 0; i < 10; i++)
		take(1000);
	return NULL;
}

static void name_other(const char *name, size_t first_size)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	REQUIRE(pthread_create(&thread, NULL, be_named, (void *)first_size) == 0);
	meet();
	REQUIRE(pthread_setname_np(thread, name) == 0);
	meet();
	pthread_join(thread, NULL);
}

static void names(void)
{
	run_thread(name_then_take, "self-before");
	run_thread(take_then_name, "self-after");
	run_thread(take_around_prctl, "by-prctl-and-too-long");
	name_other("other-before", 0);
	name_other("other-after", 104);
}

static void named_in_turn(void)
{
	for (int i = 0; i < 5; i++)
		name_other("worker", 104);
}

static void *brief_task(void *name)
{
	free(take(24));
	HEAPLINE_SCOPE("task");
	name_self(name);
	free(take(104));
	return NULL;
}

static void run_brief(int count)
{
	for (int i = 0; i < count; i++)
		run_thread(brief_task, i % 2 ? "odd" : "even");
}

static void few(void)
{
	run_brief(100);
}

static void many(void)
{
	run_brief(10000);
}

static void *work(void *number)
{
	char name[16];

	snprintf(name, sizeof name, "worker/%d", (int)(size_t)number);
	name_self(name);
	HEAPLINE_SCOPE("job");
	take(1000 + 16 * (size_t)number);
	meet();
	return NULL;
}

static void crowd(void)
{
	static pthread_t threads[1000];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	pthread_barrier_init(&barrier, NULL, 1000);
	for (size_t i = 0; i < 1000; i++)
		REQUIRE(pthread_create(&threads[i], &small, work, (void *)i) == 0);
	for (size_t i = 0; i < 1000; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "names", names }, { "in-turn", named_in_turn }, { "few", few },
		{ "many", many },   { "crowd", crowd },           { 0 },
	};

	return run_named(scenarios, argv[argc - 1]);
}
