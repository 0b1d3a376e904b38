#include "control/filter.h"

#include "control/outputs.h"
#include "store/destination.h"

bool hl_filter_admits(void)
{
	if (!hl_destination.is_left_out)
		return true;
	/* The root ends last, so it still sees to the files of the run as a whole. */
	if (hl_destination.is_root)
		hl_outputs_start();
	return false;
}
