#include "report/model/instant.h"

#include "common/options/units.h"
#include "report/util/memory.h"

#include <string.h>

bool hl_duration_parse(const char *text, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = { { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 } };
	char *unit;
	double number = strtod(text, &unit);

	if (unit == text || unit != text + strspn(text, "0123456789."))
		return false;
	for (size_t i = 0; i < HL_COUNT_OF(units); i++) {
		if (hl_same_word(unit + (*unit == ' '), units[i].name) &&
		    number * units[i].nanoseconds < 9e18) {
			*nanoseconds = (uint64_t)(number * units[i].nanoseconds + 0.5);
			return true;
		}
	}
	return false;
}

struct hl_when hl_when_parse(const char *text, size_t length)
{
	struct hl_when when = { HL_WHEN_DUMP, (int)length, text, 0 };
	char *word = hl_format("%.*s", (int)length, text);

	if (hl_same_word(word, "peak"))
		when.kind = HL_WHEN_PEAK;
	else if (hl_same_word(word, "end"))
		when.kind = HL_WHEN_END;
	else if (hl_duration_parse(word, &when.time_ns))
		when.kind = HL_WHEN_TIME;
	free(word);
	return when;
}
