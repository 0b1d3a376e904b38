/* Allocates one block from each of 2^levels different stacks. */
#ifndef STACKS_H
#define STACKS_H

#include "cases/case.h"

static FRAME void branch(int levels, void **blocks)
{
	if (!levels) {
		*blocks = malloc(40);
		CHECK(*blocks);
		return;
	}
	branch(levels - 1, blocks);
	branch(levels - 1, blocks + (1 << (levels - 1)));
	NO_TAIL();
}

#endif
