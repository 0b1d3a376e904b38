/* With -DPLUGIN, a library whose own functions happen to have the names of an allocator's. Without, a program
 * that loads the library in its argument, and exits with 0 if those were the ones that it called. */
#ifdef PLUGIN

static int calls;

#define DEFINE(name) \
	void name(int *counter) \
	{ \
		++*counter; \
	}

DEFINE(free_sized)
DEFINE(free_aligned_sized)
DEFINE(reallocf)
DEFINE(reallocarr)

int count_calls(void)
{
	free_sized(&calls);
	free_aligned_sized(&calls);
	reallocf(&calls);
	reallocarr(&calls);
	return calls;
}

#else

#include <dlfcn.h>

int main(int count, char **words)
{
	int (*count_calls)(void) = dlsym(dlopen(words[count - 1], RTLD_NOW), "count_calls");

	return count_calls() != 4;
}

#endif
