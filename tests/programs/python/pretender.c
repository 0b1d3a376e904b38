/* Has the symbols by which CPython is known, with the version VERSION, and nothing of its insides. */
#include <stdlib.h>

const unsigned long Py_Version = VERSION;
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
