/* One thread holds the loader's list lock until another has made its first allocation, from code and a
 * library that the unwinder has not seen. */
#include "hazard.h"

#include <link.h>

static pthread_barrier_t locked;

static void *allocate(void *unused)
{
	pthread_barrier_wait(&locked);
	free(strdup("from libc"));
	after_hazard();
	return unused;
}

static int while_locked(struct dl_phdr_info *object, size_t size, void *thread)
{
	(void)object;
	(void)size;
	pthread_barrier_wait(&locked);
	CHECK(pthread_join(*(pthread_t *)thread, NULL) == 0);
	return 1;
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&locked, NULL, 2);
	CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0);
	dl_iterate_phdr(while_locked, &thread);
	return ok();
}
