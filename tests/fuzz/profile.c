#include "report/formats/hlprof/profile.h"
#include "report/symbols/symbolizer.h"
#include "tests/fuzz/fuzz.h"

static void read_with_history(const char *path)
{
	struct hl_recording recording = { .wants_history = true, .wants_threads = true };
	struct hl_search search = { 0 };
	struct hl_process process;
	struct hl_stacks stacks;
	struct hl_error error;

	if (hl_profile_read(path, &process, &recording, &error) < 0)
		return;
	hl_stacks_init(&stacks);
	struct hl_symbolizer *symbolizer = hl_symbolizer_new(&stacks, &search);
	hl_symbolize(symbolizer, &recording, path, &error);
	hl_symbolizer_free(symbolizer);
	hl_stacks_free(&stacks);
	hl_recording_free(&recording);
	hl_process_free(&process);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_with_history(fuzz_save(data, size));
	fuzz_report(data, size);
	return 0;
}
