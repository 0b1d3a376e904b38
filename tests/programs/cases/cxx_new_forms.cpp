// All eight forms of operator new leak once and are counted once. Other blocks go back
// through plain, sized, aligned and nothrow delete. Failure still calls the new handler.
#include "case.h"
#include <new>

static const std::align_val_t wide{ 256 };
static volatile size_t huge = SIZE_MAX / 2 - 4096;
static int handler_calls;

FRAME void leak_every_new_form(bool keep)
{
	void *p[8] = {
		operator new(512),
		operator new[](512),
		operator new(512, std::nothrow),
		operator new[](512, std::nothrow),
		operator new(512, wide),
		operator new[](512, wide),
		operator new(512, wide, std::nothrow),
		operator new[](512, wide, std::nothrow),
	};
	for (int i = 0; i < 8; i++)
		CHECK(p[i] && (i < 4 || (uintptr_t)p[i] % 256 == 0));
	if (keep)
		return;
	operator delete(p[0], 512);
	operator delete[](p[1], 512);
	operator delete(p[2]);
	operator delete[](p[3], std::nothrow);
	operator delete(p[4], 512, wide);
	operator delete[](p[5], 512, wide);
	operator delete(p[6], wide);
	operator delete[](p[7], wide, std::nothrow);
}

FRAME void try_new_forms()
{
	leak_every_new_form(true);
	leak_every_new_form(false);
	NO_TAIL();
}

int main()
{
	bool thrown = false;
	std::set_new_handler([] {
		handler_calls++;
		std::set_new_handler(nullptr);
	});
	try {
		KEEP(operator new(huge));
	} catch (const std::bad_alloc &) {
		thrown = true;
	}
	CHECK(thrown && handler_calls == 1);
	CHECK(operator new(huge, std::nothrow) == nullptr);
	try_new_forms();
	return ok();
}
