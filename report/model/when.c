#include "report/model/when.h"

#include "common/options/units.h"
#include "report/util/memory.h"

#include <string.h>

struct hl_when hl_when_parse(const char *text, size_t length)
{
	struct hl_when when = { HL_WHEN_DUMP, (int)length, text, 0 };
	char *word = hl_format("%.*s", (int)length, text);

	if (hl_same_word(word, "peak"))
		when.kind = HL_WHEN_PEAK;
	else if (hl_same_word(word, "end"))
		when.kind = HL_WHEN_END;
	else if (word[strspn(word, "0123456789. ")] && hl_parse_seconds(word, &when.time_ns)) /* has a unit */
		when.kind = HL_WHEN_TIME;
	free(word);
	return when;
}
