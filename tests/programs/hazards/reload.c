/* Loads, calls and unloads a plugin many times, each time at another address, by a name relative to a folder
 * that it leaves before the call. */
#include "hazard.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	for (int left = atoi(argv[2]); left > 0; left--) {
		CHECK(chdir(argv[1]) == 0);
		void *library = dlopen("./plugin.so", RTLD_NOW);
		CHECK(library && chdir("/") == 0);
		void *(*entry)(void) = (void *(*)(void))dlsym(library, "plugin_entry");
		free(entry());
		CHECK(dlclose(library) == 0);
		CHECK(mmap((void *)((uintptr_t)entry & ~(uintptr_t)0xfff), 4096, PROT_NONE,
		           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	}
	after_hazard();
	return ok();
}
