/* All that takes a function's name apart. Demangling itself is libiberty's. */
#include "report/analyse/blame/runtime.h"
#include "report/analyse/diff/identity.h"
#include "report/symbols/demangle.h"
#include "report/util/escape.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *name = fuzz_text(data, size);

	free(hl_symbol_base(name));
	free(hl_short_name(name));
	free(hl_function_identity(name));
	free(hl_escape_invalid(name));
	free(hl_escape_unprintable(name, 80));
	hl_is_operator_new(name);
	hl_frame_is_runtime(&(struct hl_frame){ .function = name });
	hl_frame_is_runtime(&(struct hl_frame){ .file = name, .module = name });
	free(name);
	return 0;
}
