#include "common/options/units.h"

#include <string.h>

void hl_strbuf_add_size(struct hl_strbuf *text, uint64_t bytes)
{
	if (bytes < 1024) {
		hl_strbuf_format(text, "%lu B", bytes);
		return;
	}
	for (unsigned shift = 10;; shift += 10) {
		uint64_t tenths = (uint64_t)(((__uint128_t)bytes * 10 + (1ULL << (shift - 1))) >> shift);
		if (tenths < 10240) {
			hl_strbuf_format(text, "%lu.%lu %ciB", tenths / 10, tenths % 10,
			                 "KMGTPE"[shift / 10 - 1]);
			return;
		}
	}
}

void hl_strbuf_add_seconds(struct hl_strbuf *text, uint64_t nanoseconds)
{
	uint64_t milliseconds = (nanoseconds + 500000) / 1000000;

	hl_strbuf_format(text, "%lu.%03lu", milliseconds / 1000, milliseconds % 1000);
}

bool hl_same_word(const char *a, const char *b)
{
	for (; hl_lower(*a) == hl_lower(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

struct decimal {
	uint64_t whole, fraction, divisor;
};

/* Reads "1.5", ".5" or "1.", and a blank after it. Digits past the eighteenth decimal are dropped. */
static bool scan_decimal(const char **cursor, struct decimal *number)
{
	const char *start = *cursor;

	*number = (struct decimal){ .divisor = 1 };
	if (**cursor != '.' && !hl_scan_number(cursor, 10, &number->whole))
		return false;
	for (*cursor += **cursor == '.'; **cursor >= '0' && **cursor <= '9'; ++*cursor) {
		if (number->divisor < 1000000000000000000) {
			number->fraction = number->fraction * 10 + (uint64_t)(**cursor - '0');
			number->divisor *= 10;
		}
	}
	*cursor += **cursor == ' ';
	return *start != '.' || number->divisor > 1;
}

static bool multiply(struct decimal number, uint64_t scale, uint64_t *value)
{
	__uint128_t total =
		(__uint128_t)number.whole * scale + (__uint128_t)number.fraction * scale / number.divisor;

	*value = (uint64_t)total;
	return total <= INT64_MAX;
}

/* Reads "1.5G" and leaves *cursor at whatever follows. */
static bool scan_scaled(const char **cursor, uint64_t step, uint64_t *value)
{
	static const char prefixes[] = "kmgt";
	struct decimal number;
	uint64_t scale = 1;

	if (!scan_decimal(cursor, &number))
		return false;
	const char *prefix = **cursor ? strchr(prefixes, hl_lower(**cursor)) : NULL;
	if (prefix) {
		++*cursor;
		for (const char *p = prefixes; p <= prefix; p++)
			scale *= step;
	}
	return (prefix || !number.fraction) && multiply(number, scale, value);
}

bool hl_parse_size(const char *string, uint64_t *bytes)
{
	return scan_scaled(&string, 1024, bytes) &&
	       (!*string || hl_same_word(string, "b") || (string[-1] > '9' && hl_same_word(string, "ib")));
}

bool hl_parse_count(const char *string, uint64_t *count)
{
	return scan_scaled(&string, 1000, count) && !*string;
}

bool hl_parse_seconds(const char *string, uint64_t *nanoseconds)
{
	static const struct {
		char name[4];
		uint32_t milliseconds;
	} units[] = { { "", 1000 },   { "s", 1000 },    { "ms", 1 },
		      { "m", 60000 }, { "min", 60000 }, { "h", 3600000 } };
	struct decimal number;

	if (!scan_decimal(&string, &number))
		return false;
	for (size_t i = 0; i < sizeof units / sizeof *units; i++)
		if (hl_same_word(string, units[i].name))
			return multiply(number, units[i].milliseconds * 1000000ULL, nanoseconds);
	return false;
}

bool hl_parse_percent(const char *string, uint64_t *millionths)
{
	struct decimal number;

	return scan_decimal(&string, &number) && strcmp(string, "%") == 0 &&
	       multiply(number, HL_ONE_PERCENT, millionths);
}

bool hl_parse_bool(const char *string, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
		if (hl_same_word(string, words[i])) {
			*value = i % 2;
			return true;
		}
	}
	return false;
}
