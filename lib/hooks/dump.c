#define HEAPLINE_BUILDING
#include "heapline.h"

#include "base/compiler.h"
#include "dump/dumper.h"

HL_EXPORT int heapline_dump(const char *label)
{
	return (int)hl_dumper_request(0, label);
}
