/* Many short threads, one after another, whose stacks differ in size so that glibc cannot just reuse one. */
#include "hazard.h"

static void *work(void *unused)
{
	churn(3);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(argc == 2 && pthread_attr_init(&attributes) == 0);
	for (int left = atoi(argv[1]); left > 0; left--) {
		CHECK(pthread_attr_setstacksize(&attributes, (size_t)(1 + left % 97) << 20) == 0);
		CHECK(pthread_create(&thread, &attributes, work, NULL) == 0 &&
		      pthread_join(thread, NULL) == 0);
	}
	after_hazard();
	return ok();
}
