#include "report/model/moment_spec.h"

#include "common/options/units.h"
#include "report/util/memory.h"

#include <string.h>

struct hl_moment_spec hl_moment_spec_parse(const char *text, size_t length)
{
	struct hl_moment_spec spec = { HL_AT_DUMP, (int)length, text, 0 };
	char *word = hl_format("%.*s", (int)length, text);

	if (hl_same_word(word, "peak"))
		spec.kind = HL_AT_PEAK;
	else if (hl_same_word(word, "end"))
		spec.kind = HL_AT_END;
	else if (word[strspn(word, "0123456789. ")] && hl_parse_seconds(word, &spec.time_ns)) /* has a unit */
		spec.kind = HL_AT_TIME;
	free(word);
	return spec;
}
