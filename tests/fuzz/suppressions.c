#include "report/analyse/leaks/rules.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size);
	struct hl_string_list patterns = { 0 }, warnings = { 0 };
	struct hl_error error;

	hl_rules_read(fuzz_save(data, size), &patterns, &warnings, &error);
	hl_rules_parse(text, "a program", &patterns, &error);
	for (size_t i = 0; i < patterns.count; i++)
		hl_rule_matches(patterns.items[i], text);
	hl_string_list_free(&patterns);
	hl_string_list_free(&warnings);
	free(text);
	return 0;
}
