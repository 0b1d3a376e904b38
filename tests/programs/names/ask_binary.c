/* ask_binary PATH BUILD_ID [ADDRESS...]: prints the advice and the suppressions that the report would be
 * given for a binary after naming those addresses, whether or not it would show them. */
#include "report/symbols/elf/binary.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	struct hl_strings strings = { 0 };
	struct hl_build_names names = { .names = HL_SET(uint64_t, struct hl_name) };
	struct hl_error error = { "usage: ask_binary PATH BUILD_ID [ADDRESS...]" };
	struct hl_binary *binary = NULL;

	if (argc >= 3)
		binary = hl_binary_open(&(struct hl_module){ .path = argv[1], .build_id = argv[2] },
		                        &(struct hl_search){ 0 }, &strings, &error);
	if (!binary) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	for (int i = 3; i < argc; i++)
		hl_binary_look_up(binary, strtoull(argv[i], NULL, 16), &names);
	const char *advice = hl_binary_advice(binary), *suppressions = hl_binary_suppressions(binary);
	printf("%s\n%s", advice ? advice : "", suppressions ? suppressions : "");
	hl_binary_close(binary);
	hl_strings_free(&strings);
	hl_set_clear(&names.names);
	free(names.lines.items);
	return 0;
}
