/* units.h: sizes, counts, times and booleans as people write them. Independent of the locale. */
#ifndef HL_COMMON_OPTIONS_UNITS_H
#define HL_COMMON_OPTIONS_UNITS_H

#include "common/sys/strbuf.h"

/* "512 B", "288.3 MiB". */
void hl_strbuf_add_size(struct hl_strbuf *text, uint64_t bytes);
/* "0.412". */
void hl_strbuf_add_seconds(struct hl_strbuf *text, uint64_t nanoseconds);

/* "512", "64K", "1.5G", "64MiB", in powers of 1024. */
bool hl_parse_size(const char *string, uint64_t *bytes);
/* "512", "1.5M", in powers of 1000. */
bool hl_parse_count(const char *string, uint64_t *count);
/* "5", "0.25", "1.5s", "200ms", "2m", "1h", in any case. */
bool hl_parse_seconds(const char *string, uint64_t *nanoseconds);
/* "80%", "12.5%", in millionths of a percent. Whole numbers keep 105 within 5% of 100. */
enum { HL_ONE_PERCENT = 1000000, HL_HUNDRED_PERCENT = 100 * HL_ONE_PERCENT };
bool hl_parse_percent(const char *string, uint64_t *millionths);
/* true/false, yes/no, on/off, 1/0, in any case. */
bool hl_parse_bool(const char *string, bool *value);

/* Compares ASCII letters whatever their case. strcasecmp would follow the program's locale. */
bool hl_same_word(const char *a, const char *b);

static inline char hl_lower(char letter)
{
	return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

#endif
