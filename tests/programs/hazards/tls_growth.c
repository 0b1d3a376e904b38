/* Loads many libraries with TLS while a thread runs. That thread's first allocations are then the loader's,
 * from inside __tls_get_addr, as it grows the thread's vector of blocks. */
#include "hazard.h"

#include <dlfcn.h>

static char *(*touch[64])(void);
static pthread_barrier_t loaded;

static void *use_all(void *unused)
{
	pthread_barrier_wait(&loaded);
	for (int i = 0; touch[i]; i++)
		CHECK(*touch[i]() == 0);
	after_hazard();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&loaded, NULL, 2);
	CHECK(argc < 64 && pthread_create(&thread, NULL, use_all, NULL) == 0);
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		CHECK(library);
		touch[i - 1] = (char *(*)(void))dlsym(library, "touch");
	}
	pthread_barrier_wait(&loaded);
	CHECK(pthread_join(thread, NULL) == 0);
	return ok();
}
