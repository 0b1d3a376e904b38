#include "track/depths.h"

void hl_depths_reset(void)
{
}

uint64_t hl_depths_bytes(const struct hl_thread *thread)
{
	(void)thread;
	return 0;
}
