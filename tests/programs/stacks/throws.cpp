// Leaks blocks around exceptions. A block's size names its place.
#include "cases/case.h"

#include <stdexcept>
#include <string>
#include <vector>

FRAME void leak(size_t size)
{
	KEEP(new char[size]);
}

struct Guard {
	~Guard()
	{
		leak(1001);
		NO_TAIL();
	}
};

FRAME void throw_from(int depth)
{
	if (!depth)
		throw std::runtime_error("thrown");
	throw_from(depth - 1);
	NO_TAIL();
}

FRAME void guarded()
{
	Guard guard;
	throw_from(5);
	NO_TAIL();
}

FRAME void catcher()
{
	try {
		guarded();
	} catch (const std::exception &) {
		leak(1002);
	}
	for (int i = 0; i < 500; i++) {
		try {
			throw_from(i % 7);
		} catch (...) {
		}
	}
	KEEP(new char[1003]);
	KEEP(new std::string(1003, 'x'));
	KEEP(new std::vector<char>(1005));
}

int main()
{
	catcher();
	leak(1006);
	return ok();
}
