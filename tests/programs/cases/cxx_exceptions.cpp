// Exceptions pass through allocating frames. Every destructor must run, the exception
// object's too, and one of them leaks while the runtime is unwinding.
#include "case.h"
#include <stdexcept>
#include <string>

static int guards_destroyed, errors_destroyed;

FRAME void leak_during_unwinding()
{
	LEAK(1016);
}

struct Error : std::runtime_error {
	Error() : std::runtime_error(std::string(100, 'e'))
	{
	}
	~Error() override
	{
		errors_destroyed++;
	}
};

struct Guard {
	std::string text = std::string(200, 'g');
	~Guard()
	{
		if (++guards_destroyed == 503)
			leak_during_unwinding();
	}
};

FRAME void throwing_frame(int depth)
{
	Guard guard;
	KEEP(guard.text.data());
	if (depth == 0)
		throw Error();
	if (depth > 0)
		throwing_frame(depth - 1);
}

FRAME int catching_frame()
{
	try {
		throwing_frame(4);
	} catch (const std::exception &e) {
		return strlen(e.what()) == 100;
	}
	return 0;
}

int main()
{
	for (int i = 0; i < 200; i++)
		CHECK(catching_frame());
	CHECK(guards_destroyed == 1000 && errors_destroyed == 200);
	return ok();
}
