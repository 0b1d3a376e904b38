/* host PLUGIN now|lazy [cross]: loads a plugin with RTLD_DEEPBIND, and runs it. With `cross`, each side frees
 * blocks of the other's. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void cross(void *plugin)
{
	void *(*give)(void) = dlsym(plugin, "give");
	void (*take)(void *block) = dlsym(plugin, "take");

	for (int i = 0; i < 50; i++) {
		free(give());
		take(malloc(100));
	}
}

int main(int argc, char **argv)
{
	void *plugin = dlopen(argv[1], RTLD_DEEPBIND | (strcmp(argv[2], "lazy") == 0 ? RTLD_LAZY : RTLD_NOW));

	if (!plugin)
		errx(1, "%s", dlerror());
	((void (*)(void))dlsym(plugin, "run"))();
	if (argc > 3)
		cross(plugin);
	return 0;
}
