/* Two threads load, call and unload plugins while a third allocates. The loader
 * allocates under its own locks, which invites a lock-order deadlock. */
#include "case.h"
#include <dlfcn.h>

FRAME void leak_after_dlopen_race(void)
{
	LEAK(1018);
}

FRAME void *load_repeatedly(void *name)
{
	char path[PATH_MAX];
	own_path(path, name);
	for (int i = 0; i < 200; i++) {
		void *handle = dlopen(path, RTLD_NOW);
		CHECK(handle);
		void *(*entry)(void) = (void *(*)(void))dlsym(handle, "plugin_entry");
		CHECK(entry);
		free(entry());
		CHECK(dlclose(handle) == 0);
	}
	leak_after_dlopen_race();
	NO_TAIL();
	return NULL;
}

int main(void)
{
	static int stop;
	pthread_t busy, loader;
	CHECK(pthread_create(&busy, NULL, churn_until, &stop) == 0);
	CHECK(pthread_create(&loader, NULL, load_repeatedly, "plugins/libfirst.so") == 0);
	load_repeatedly("plugins/libsecond.so");
	CHECK(pthread_join(loader, NULL) == 0);
	set_flag(&stop);
	CHECK(pthread_join(busy, NULL) == 0);
	return ok();
}
