/* Holds a known block from a known function. EXTRA makes another build of it, which holds one more. */
#include <stdlib.h>

static void *volatile block;

#ifdef EXTRA
__attribute__((noinline)) static void hold_extra(void)
{
	block = malloc(EXTRA);
}
#endif

#ifdef SUPPRESS
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:hold_rows\n";
}
#endif

__attribute__((always_inline)) static inline void hold_rows(void)
{
	block = malloc(5000); // line of hold_rows
}

__attribute__((noinline)) static void hold_on_demand(void)
{
	block = malloc(7000);
}

int main(int argc, char **argv)
{
	(void)argv;
#ifdef EXTRA
	hold_extra();
#endif
	hold_rows();
	if (argc > 1)
		hold_on_demand();
	return 0;
}
