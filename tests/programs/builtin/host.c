/* host PLUGIN [TIMES] ROUNDS: with a second thread running, loads the plugin, calls its run_entries and
 * unloads it. */
#include "cases/case.h"

#include <dlfcn.h>
#include <pthread.h>

static void *wait_for_ever(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(argc >= 3 && pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
	for (int times = argc > 3 ? atoi(argv[2]) : 1; times > 0; times--) {
		void *plugin = dlopen(argv[1], RTLD_NOW);
		CHECK(plugin);
		((void (*)(int))dlsym(plugin, "run_entries"))(atoi(argv[argc - 1]));
		CHECK(dlclose(plugin) == 0);
	}
	return 0;
}
