/* Loads the library that the argument names, and calls nothing in it. */
#include "cases/case.h"

#include <dlfcn.h>

int main(int count, char **arguments)
{
	CHECK(count < 2 || dlopen(arguments[1], RTLD_NOW));
	return ok();
}
