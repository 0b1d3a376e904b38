#include "report/formats/record/record.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct hl_record record;
	struct hl_error error;

	if (hl_record_recognise(text, size) && hl_record_parse(text, size, "input", &record, &error) == 0)
		fuzz_report(data, size);
	free(text);
	return 0;
}
