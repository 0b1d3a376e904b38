/* Each hazard prints "ok", and leaks one block from leak_here, called by after_hazard. */
#ifndef HAZARD_H
#define HAZARD_H

#include "cases/case.h"

static FRAME void leak_here(void)
{
	LEAK(1000);
}

static FRAME void after_hazard(void)
{
	leak_here();
	NO_TAIL();
}

#endif
