/* The stack runs through alloca, a variable-length array and an over-aligned frame,
 * which GCC on x86-64 describes with DWARF expressions (DRAP). Sizes vary per call. */
#include "case.h"
#include <alloca.h>

FRAME void leak_below_dynamic_frames(void)
{
	LEAK(1019);
}

FRAME void with_alloca(int n)
{
	char *p = alloca(n);
	memset(p, 0x11, n);
	leak_below_dynamic_frames();
	KEEP(p);
}

FRAME void with_realignment(int n)
{
	_Alignas(128) char aligned[128];
	char variable[n];
	memset(aligned, 0x22, sizeof aligned);
	memset(variable, 0x33, n);
	with_alloca(n + 24);
	KEEP(aligned);
	KEEP(variable);
}

FRAME void with_vla(int n)
{
	char variable[n];
	memset(variable, 0x44, n);
	with_realignment(n + 40);
	KEEP(variable);
}

FRAME void above_dynamic_frames(int n)
{
	with_vla(n);
	NO_TAIL();
}

int main(void)
{
	for (int i = 0; i < 4; i++)
		above_dynamic_frames(17 + 1000 * i);
	return ok();
}
