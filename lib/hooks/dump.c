#define HEAPLINE_BUILDING
#include "heapline.h"

#include "base/compiler.h"
#include "control/finish.h"
#include "dump/dumper.h"

HL_EXPORT int heapline_dump(const char *label)
{
	hl_dumper_init(hl_is_recording_here); /* a constructor may get here before heapline's has run */
	return (int)hl_dumper_request(0, label);
}
