#include "track/trace.h"

void hl_trace_reset(void)
{
}

void hl_trace_flush(void)
{
}
