/* A program's own tracer, as a library: it prints how often it was called. */
#include "exact/print.h"

static int enters, exits;

void __cyg_profile_func_enter(void *function, void *call_site)
{
	enters += function && call_site;
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
	exits += function && call_site;
}

static __attribute__((destructor)) void print(void)
{
	PRINT("%d enters, %d exits\n", enters, exits);
}
