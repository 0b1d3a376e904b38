/* Has the symbols by which CPython is known, with the version HEXVERSION, and nothing of its insides. */
#include <stdlib.h>

#ifndef HEXVERSION
#define HEXVERSION 0x030b00f0
#endif

const unsigned long Py_Version = HEXVERSION;
void *PyCode_Type[60];
void *volatile held;

__attribute__((noinline)) void PyEval_EvalCode(void)
{
	held = malloc(4001);
}

#ifdef FREE_THREADED
void _Py_MergeZeroLocalRefcount(void)
{
}
#endif

int main(void)
{
	PyEval_EvalCode();
	return 0;
}
