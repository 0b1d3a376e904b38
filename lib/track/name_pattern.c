#include "track/name_pattern.h"

#include <string.h>

#define DIGITS "0123456789"
#define HEX_LETTERS "abcdefABCDEF"
#define OTHER_LETTERS "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ"

/* The length of the word at `at` if it is a number in hex, or else 0. It must have a digit: "face" is no
 * number. */
static size_t hex_length(const char *at)
{
	size_t prefix = strncmp(at, "0x", 2) == 0 ? 2 : 0;
	size_t length = prefix + strspn(at + prefix, DIGITS HEX_LETTERS);

	return strspn(at, HEX_LETTERS) < length && !strspn(at + length, OTHER_LETTERS) ? length : 0;
}

void hl_name_pattern(const char *name, char *pattern)
{
	while (*name) {
		size_t number = hex_length(name), letters = strspn(name, HEX_LETTERS OTHER_LETTERS);
		if (!number)
			number = strspn(name, DIGITS);
		if (number) {
			*pattern++ = '*';
			name += number;
			continue;
		}
		for (size_t count = letters ? letters : 1; count; count--)
			*pattern++ = *name++;
	}
	*pattern = '\0';
}
