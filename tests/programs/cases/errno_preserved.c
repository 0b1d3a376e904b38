/* Successful allocation calls leave errno alone: on first use, while tables grow, and
 * in a new thread. */
#include "case.h"

#define KEEPS_ERRNO(call) \
	do { \
		*(volatile int *)&errno = EDOM; \
		call; \
		CHECK(*(volatile int *)&errno == EDOM); \
	} while (0)

FRAME void leak_with_errno_set(void)
{
	KEEPS_ERRNO(LEAK(1023));
}

FRAME void *watch_errno(void *arg)
{
	static void *held[20000];
	for (int i = 0; i < 20000; i++) {
		void *p;
		KEEPS_ERRNO(p = calloc(3, 8));
		KEEPS_ERRNO(p = realloc(p, i % 1000 ? 100 : 300000));
		KEEPS_ERRNO(free(p));
		KEEPS_ERRNO(held[i] = malloc(24));
	}
	for (int i = 0; i < 20000; i++)
		KEEPS_ERRNO(free(held[i]));
	KEEPS_ERRNO(free(NULL));
	leak_with_errno_set();
	NO_TAIL();
	return arg;
}

int main(void)
{
	pthread_t t;
	watch_errno(NULL);
	CHECK(pthread_create(&t, NULL, watch_errno, NULL) == 0);
	CHECK(pthread_join(t, NULL) == 0);
	return ok();
}
