#include "common/units.h"

#include <string.h>

void hl_text_add_size(struct hl_text *text, uint64_t bytes)
{
	if (bytes < 1024) {
		hl_text_format(text, "%lu B", bytes);
		return;
	}
	for (unsigned shift = 10;; shift += 10) {
		uint64_t tenths = (uint64_t)(((__uint128_t)bytes * 10 + (1ULL << (shift - 1))) >> shift);
		if (tenths < 10240) {
			hl_text_format(text, "%lu.%lu %ciB", tenths / 10, tenths % 10,
			               "KMGTPE"[shift / 10 - 1]);
			return;
		}
	}
}

void hl_text_add_seconds(struct hl_text *text, uint64_t nanoseconds)
{
	uint64_t milliseconds = (nanoseconds + 500000) / 1000000;

	hl_text_format(text, "%lu.%03lu", milliseconds / 1000, milliseconds % 1000);
}

bool hl_same_word(const char *a, const char *b)
{
	for (; hl_lower(*a) == hl_lower(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

/* Reads "1.5G" and leaves *cursor at whatever follows. */
static bool scan_scaled(const char **cursor, uint64_t step, uint64_t *value)
{
	static const char prefixes[] = "kmgt";
	const char *at = *cursor;
	uint64_t whole, fraction = 0, divisor = 1, scale = 1;

	if (!hl_scan_number(&at, 10, &whole))
		return false;
	if (*at == '.') {
		const char *digits = ++at;
		if (!hl_scan_number(&at, 10, &fraction) || at - digits > 18)
			return false;
		for (; digits < at; digits++)
			divisor *= 10;
	}
	at += *at == ' ';
	const char *prefix = *at ? strchr(prefixes, hl_lower(*at)) : NULL;
	if (prefix) {
		at++;
		for (const char *p = prefixes; p <= prefix; p++)
			scale *= step;
	} else if (fraction) {
		return false;
	}
	__uint128_t total = (__uint128_t)whole * scale + (__uint128_t)fraction * scale / divisor;
	*value = (uint64_t)total;
	*cursor = at;
	return total <= INT64_MAX;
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
