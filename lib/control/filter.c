#include "control/filter.h"

bool hl_filter_admits(void)
{
	return true;
}
