/* Loads and unloads plugin one, plugin two, then plugin one again, normally all at one
 * address. Only plugin two's block is kept: names and unwind rules must be those in
 * force when it was allocated. */
#include "case.h"
#include <dlfcn.h>

FRAME void *call_plugin(const char *name, int keep)
{
	char path[PATH_MAX];
	void *handle = dlopen(own_path(path, name), RTLD_NOW);
	CHECK(handle);
	void *(*entry)(void) = (void *(*)(void))dlsym(handle, "plugin_entry");
	CHECK(entry);
	void *block = entry();
	CHECK(block);
	if (!keep)
		free(block);
	CHECK(dlclose(handle) == 0);
	return (void *)entry;
}

int main(void)
{
	static volatile int rounds = 3; /* keeps a single call site */
	void *entry[3] = { 0 };
	for (int i = 0; i < rounds; i++)
		entry[i] = call_plugin(i == 1 ? "plugins/libsecond.so" : "plugins/libfirst.so", i == 1);
	if (entry[0] != entry[1] || entry[1] != entry[2])
		fputs("note: the plugins did not share an address\n", stderr);
	return ok();
}
