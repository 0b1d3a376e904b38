/* What the programs of this folder share. Sizes of 16 N + 8 bytes are their own usable sizes in glibc. */
#ifndef API_H
#define API_H

#include <heapline.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define APART static __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static void *volatile kept;

APART void *take(size_t size)
{
	kept = malloc(size);
	return kept;
}

static inline void run_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, function, argument) == 0 && pthread_join(thread, NULL) == 0);
}

struct scenario {
	const char *name;
	void (*run)(void);
};

/* The list ends with an empty one. */
static inline int run_named(const struct scenario *scenario, const char *name)
{
	while (scenario->name && strcmp(scenario->name, name) != 0)
		scenario++;
	REQUIRE(scenario->name);
	scenario->run();
	return 0;
}

#endif
