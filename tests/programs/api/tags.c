/* tags SCENARIO */
#include "api.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void *take_in(const char *tag, size_t size)
{
	HEAPLINE_SCOPE(tag);
	return take(size);
}

static void *free_elsewhere(void *block)
{
	HEAPLINE_SCOPE("freeing");
	free(block);
	return NULL;
}

APART void *take_for_cache(size_t size)
{
	kept = calloc(1, size); // cache
	return kept;
}

static void phases(void)
{
	heapline_tag_push("load");
	take(1000);
	void *parsed = take_in("parse", 50008), *sent = take_in("send", 20008);
	heapline_tag_push("cache");
	take_for_cache(3000);
	heapline_tag_pop();
	heapline_tag_pop();
	free(parsed);
	run_thread(free_elsewhere, sent);
	for (int i = 0; i < 10; i++)
		free(take_in("serve", 104));
}

static void buffer(void)
{
	char name[400];

	for (int i = 0; i < 30; i++) {
		snprintf(name, sizeof name, "request %d", i % 3);
		take_in(name, 1000);
	}
	memset(name, 'x', sizeof name - 1);
	name[sizeof name - 1] = '\0';
	take_in(name, 24);
	take_in(name, 24);
	take_in(NULL, 40);
	take_in("\033[2J\xff\n", 56);
}

static unsigned long shares[4][4];

APART void descend(unsigned depth, unsigned outer, unsigned inner)
{
	if (depth)
		descend(depth - 1, outer, inner);
	else
		free(take(24));
	shares[outer][inner] += !depth;
}

/* The same stacks in changing tags. Prints each tag's calls. */
static void shuffle(void)
{
	static const char *const names[] = { "a", "b", "c", "d" };
	unsigned seed = 1;

	for (int i = 0; i < 20000; i++) {
		unsigned outer = rand_r(&seed) / 7 % 4, inner = rand_r(&seed) / 7 % 4;
		HEAPLINE_SCOPE(names[outer]);
		HEAPLINE_SCOPE(names[inner]);
		for (int calls = rand_r(&seed) / 7 % 4; calls; calls--)
			descend(rand_r(&seed) / 7 % 3, outer, inner);
	}
	for (int i = 0; i < 16; i++)
		printf("%s/%s %lu\n", names[i / 4], names[i % 4], shares[i / 4][i % 4]);
}

static void deep(void)
{
	for (int i = 0; i < 300; i++)
		heapline_tag_push("level");
	take(1000);
	for (int i = 0; i < 299; i++)
		heapline_tag_pop();
	take(104);
	heapline_tag_pop();
}

static void *end_with_open_tag(void *size)
{
	take((size_t)size);
	heapline_tag_push("open");
	return take((size_t)size);
}

static void unbalanced(void)
{
	for (int i = 0; i < 3; i++)
		heapline_tag_pop();
	take_in("after", 1000);
	heapline_tag_pop();
	take_in("after", 1000);
	for (int i = 0; i < 3; i++)
		run_thread(end_with_open_tag, (void *)2008);
}

static void forks(void)
{
	HEAPLINE_SCOPE("outer");
	heapline_tag_push("inner");
	take(1000);
	pid_t child = fork();
	take(child ? 104 : 2000008);
	heapline_tag_pop();
	take(child ? 104 : 5000);
	REQUIRE(!child || waitpid(child, NULL, 0) == child);
}

static volatile sig_atomic_t handled;

static void handle(int number)
{
	HEAPLINE_SCOPE("handler");
	(void)number;
	handled++;
}

/* Prints the number of turns. */
static void signals(void)
{
	struct itimerval often = { { 0, 50 }, { 0, 50 } };
	long turns = 0;

	signal(SIGALRM, handle);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; handled < 3000; turns++) {
		free(take_in("first", 24));
		free(take_in("second", 40));
	}
	signal(SIGALRM, SIG_IGN);
	take_in("last", 1000);
	printf("%ld\n", turns);
}

static void grows(void)
{
	for (int i = 0; i < 40000; i++) {
		take_in("hoard", 104);
		if (i % 100 == 0)
			usleep(2000);
	}
}

static void killed(void)
{
	HEAPLINE_SCOPE("doomed");
	take_in("inner", 1000);
	take(2008);
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "phases", phases },         { "buffer", buffer },
		{ "shuffle", shuffle },       { "deep", deep },
		{ "unbalanced", unbalanced }, { "forks", forks },
		{ "signals", signals },       { "killed", killed },
		{ "grows", grows },           { 0 },
	};

	return run_named(scenarios, argv[argc - 1]);
}
