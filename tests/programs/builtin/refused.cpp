// operator new throws through its hook. Later blocks must still be counted.
#include "cases/case.h"

#include <new>

static void *volatile kept_block;

extern "C" FRAME void afterwards()
{
	for (int i = 0; i < 10; i++)
		kept_block = i % 2 ? operator new(1024) : malloc(1024);
}

int main()
{
	try {
		kept_block = operator new(SIZE_MAX / 4);
	} catch (const std::bad_alloc &) {
		afterwards();
		return ok();
	}
	return 1;
}
