#include "control/outputs.h"

void hl_outputs_start(void)
{
}

void hl_outputs_finish(void)
{
}
