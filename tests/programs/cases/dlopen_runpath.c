/* Loads a plugin by bare name through the program's RUNPATH. The loader searches on
 * behalf of dlopen's caller, so a wrapper around dlopen makes the lookup fail. */
#include "case.h"
#include <dlfcn.h>

FRAME void load_by_runpath(void)
{
	void *handle = dlopen("librunpath.so", RTLD_NOW);
	CHECK(handle);
	void *(*entry)(void) = (void *(*)(void))dlsym(handle, "plugin_entry");
	CHECK(entry && entry());
}

int main(void)
{
	load_by_runpath();
	return ok();
}
