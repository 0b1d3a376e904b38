// For a C program, which gets its C++ library only with this plugin.
#include "cases/case.h"

#include <new>

FRAME void *plugin_entry()
{
	static volatile size_t huge = SIZE_MAX / 2 - 4096;
	bool thrown = false;

	try {
		KEEP(operator new(huge));
	} catch (const std::bad_alloc &) {
		thrown = true;
	}
	CHECK(thrown);
	int *numbers = new int[100];
	KEEP(numbers);
	delete[] numbers;
	return nullptr;
}
