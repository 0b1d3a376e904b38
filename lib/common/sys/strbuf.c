#include "common/sys/strbuf.h"

#include <string.h>

struct hl_strbuf hl_strbuf_in(char *buffer, size_t capacity)
{
	buffer[0] = '\0';
	return (struct hl_strbuf){ .data = buffer, .capacity = capacity };
}

void hl_strbuf_add_bytes(struct hl_strbuf *text, const char *bytes, size_t count)
{
	size_t room = text->capacity - 1 - text->length;

	if (count > room) {
		count = room;
		text->cut = true;
	}
	memcpy(text->data + text->length, bytes, count);
	text->length += count;
	text->data[text->length] = '\0';
}

void hl_strbuf_add(struct hl_strbuf *text, const char *string)
{
	hl_strbuf_add_bytes(text, string, strlen(string));
}

static void add_number(struct hl_strbuf *text, uint64_t value, unsigned base, size_t width)
{
	char digits[24];
	size_t start = sizeof digits;

	do {
		digits[--start] = "0123456789abcdef"[value % base];
		value /= base;
	} while (start > 0 && (value || sizeof digits - start < width));
	hl_strbuf_add_bytes(text, digits + start, sizeof digits - start);
}

void hl_strbuf_vformat(struct hl_strbuf *text, const char *format, va_list arguments)
{
	for (const char *at = format; *at; at++) {
		if (*at != '%' || *++at == '%') {
			hl_strbuf_add_bytes(text, at, 1);
			continue;
		}
		uint64_t width = 0;
		hl_scan_number(&at, 10, &width);
		bool wide = *at == 'l';
		at += wide;
		if (*at == 's') {
			hl_strbuf_add(text, va_arg(arguments, const char *));
		} else if (*at == 'c') {
			char byte = (char)va_arg(arguments, int);
			hl_strbuf_add_bytes(text, &byte, 1);
		} else if (*at == 'd') {
			long value = wide ? va_arg(arguments, long) : va_arg(arguments, int);
			hl_strbuf_add(text, value < 0 ? "-" : "");
			add_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, width);
		} else {
			uint64_t value =
				wide ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned);
			add_number(text, value, *at == 'x' ? 16 : 10, width);
		}
	}
}

void hl_strbuf_format(struct hl_strbuf *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	hl_strbuf_vformat(text, format, arguments);
	va_end(arguments);
}

char *hl_snprintf(char *buffer, size_t size, const char *format, ...)
{
	struct hl_strbuf text = hl_strbuf_in(buffer, size);
	va_list arguments;

	va_start(arguments, format);
	hl_strbuf_vformat(&text, format, arguments);
	va_end(arguments);
	return buffer;
}

void hl_strbuf_add_shell_word(struct hl_strbuf *text, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		hl_strbuf_add(text, word);
		return;
	}
	hl_strbuf_add(text, "'");
	for (const char *at = word; *at; at++) {
		if (*at == '\'')
			hl_strbuf_add(text, "'\\''");
		else if (hl_is_control((unsigned char)*at))
			hl_strbuf_format(text, "'$'\\x%02x''", (unsigned)*at);
		else
			hl_strbuf_add_bytes(text, at, 1);
	}
	hl_strbuf_add(text, "'");
}

const char *hl_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool hl_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

size_t hl_bom_size(const char *text)
{
	static const char mark[] = "\xef\xbb\xbf";

	return hl_starts_with(text, mark) ? strlen(mark) : 0;
}

bool hl_ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string);

	return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}

bool hl_scan_number(const char **cursor, unsigned base, uint64_t *value)
{
	const char *at = *cursor;
	uint64_t sum = 0;

	for (;; at++) {
		unsigned digit = base;
		if (*at >= '0' && *at <= '9')
			digit = (unsigned)(*at - '0');
		else if (*at >= 'a' && *at <= 'f')
			digit = (unsigned)(*at - 'a') + 10;
		if (digit >= base)
			break;
		if (__builtin_mul_overflow(sum, base, &sum) || __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	if (at == *cursor)
		return false;
	*cursor = at;
	*value = sum;
	return true;
}

uint64_t hl_hash_string(uint64_t hash, const char *string)
{
	do {
		hash = (hash + (unsigned char)*string + 1) * 0x9e3779b97f4a7c15U;
		hash ^= hash >> 29;
	} while (*string++);
	return hash;
}

const char *hl_abridge(const char *string, char *buffer, size_t size)
{
	if (strnlen(string, size) < size)
		return string;
	memcpy(buffer, string, size - sizeof "...");
	memcpy(buffer + size - sizeof "...", "...", sizeof "...");
	return buffer;
}
