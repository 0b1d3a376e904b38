#include "report/formats/hlprof/trace.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hl_trace_event event;
	struct hl_trace trace;
	struct hl_error error;

	if (hl_trace_open(&trace, fuzz_save(data, size), &error) == 0)
		while (hl_trace_next(&trace, &event, &error) > 0)
			continue;
	hl_trace_close(&trace);
	return 0;
}
