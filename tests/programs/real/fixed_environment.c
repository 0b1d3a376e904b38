/* Preloaded, it gives the main of the program named in FIX_ENVIRONMENT_OF one fixed environment, after each
 * tool has read its own variables. Interpreters copy the environment, so what they allocate depends on it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int start_function(void *program, int argc, char **argv, void *init, void *fini, void *loader_fini,
                           void *stack_end);

start_function __libc_start_main;

int __libc_start_main(void *program, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end)
{
	/* Without PYTHONSAFEPATH, Python 3.13 lists the working directory, where heapline has its files. */
	static char *fixed[] = { "LC_ALL=C",
		                 "PERL_HASH_SEED=1",
		                 "PERL_PERTURB_KEYS=0",
		                 "PYTHONHASHSEED=1",
		                 "PYTHONMALLOC=malloc",
		                 "PYTHONSAFEPATH=1",
		                 NULL };
	start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
	const char *name = getenv("FIX_ENVIRONMENT_OF");

	if (name && strcmp(name, argv[0]) == 0)
		environ = fixed;
	return start(program, argc, argv, init, fini, loader_fini, stack_end);
}
