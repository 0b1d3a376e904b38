#include "control/unrecorded.h"

#include "base/say.h"
#include "store/chunks.h"
#include "store/destination.h"
#include "store/low_disk.h"
#include "store/pool_file.h"

static bool is_unrecorded;

static void say_once(void)
{
	if (hl_file_id_equal(hl_file_id_of(hl_stderr.fd), hl_stderr.file) && hl_pool_file_should_warn() &&
	    hl_low_disk_should_warn())
		hl_say("heapline: the disk is nearly full, so new processes are not recorded while that "
		       "lasts");
}

void hl_unrecorded_begin(void)
{
	is_unrecorded = true;
	hl_destination.kind = HL_DESTINATION_NONE;
	hl_low_disk_mark();
	say_once();
}

bool hl_unrecorded_inherit(void)
{
	if (is_unrecorded)
		hl_destination.kind = HL_DESTINATION_NONE;
	return is_unrecorded;
}

void hl_unrecorded_finish(void)
{
	if (hl_destination.is_root && hl_header->descendants && hl_low_disk_is_marked())
		say_once();
}
