/* Plugin built several times. NAME is the allocating function and PAD its frame size,
 * so builds share code offsets but differ in names and unwind rules. */
#include "../case.h"

#ifndef PAD
#define PAD 256
#endif

static FRAME void *NAME(void)
{
	char pad[PAD];
	memset(pad, 0x5a, sizeof pad);
	void *p = malloc(1017);
	KEEP(pad);
	return p;
}

FRAME void *plugin_entry(void)
{
	void *p = NAME();
	NO_TAIL();
	return p;
}
