// A plugin for a C program, with an operator new of its own, which it must keep.
#include "cases/case.h"

static int calls;

OPAQUE void *operator new(size_t size)
{
	calls++;
	return malloc(size);
}

OPAQUE void operator delete(void *block) noexcept
{
	free(block);
}

FRAME void *plugin_entry()
{
	calls = 0;
	int *numbers = new int[100];
	KEEP(numbers);
	delete[] numbers;
	CHECK(calls == 1);
	return nullptr;
}
