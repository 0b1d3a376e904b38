#include "control/filter.h"

#include "control/outputs.h"
#include "store/place.h"

bool hl_filter_admits(void)
{
	if (!hl_place.is_left_out)
		return true;
	/* The root ends last, so it still sees to the files of the run as a whole. */
	if (hl_place.is_root)
		hl_outputs_start();
	return false;
}
