/* strbuf.h: builds a string in the caller's buffer, with no malloc, no locale and little stack.
 * The text always ends in a NUL. What does not fit is dropped, and `cut` says so. Safe in a signal
 * handler. */
#ifndef HL_COMMON_SYS_STRBUF_H
#define HL_COMMON_SYS_STRBUF_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_strbuf {
	char *data;
	size_t length, capacity;
	bool cut;
};

struct hl_strbuf hl_strbuf_in(char *buffer, size_t capacity);
#define HL_TEXT(array) hl_strbuf_in(array, sizeof(array))

void hl_strbuf_add(struct hl_strbuf *text, const char *string);
void hl_strbuf_add_bytes(struct hl_strbuf *text, const char *bytes, size_t count);

/* Knows %s, %c, %%, and %d, %u and %x with an optional zero-padded width and `l`. */
__attribute__((format(printf, 2, 3))) void hl_strbuf_format(struct hl_strbuf *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void hl_strbuf_vformat(struct hl_strbuf *text, const char *format,
                                                             va_list arguments);

/* The same format for a whole string at once. Returns `buffer`. */
__attribute__((format(printf, 3, 4))) char *hl_snprintf(char *buffer, size_t size, const char *format, ...);
#define HL_SNPRINTF(array, ...) hl_snprintf(array, sizeof(array), __VA_ARGS__)

/* Adds one word that a shell reads back as `word`, and that holds no control character. */
void hl_strbuf_add_shell_word(struct hl_strbuf *text, const char *word);

/* The file name: what follows the last slash. */
const char *hl_path_name(const char *path);
bool hl_starts_with(const char *string, const char *prefix);
bool hl_ends_with(const char *string, const char *suffix);

/* The size of the byte order mark that an editor may have put first; 0 if there is none. */
size_t hl_bom_size(const char *text);

/* Reads digits at *cursor and moves it past them. False if there are none, or the number overflows. */
bool hl_scan_number(const char **cursor, unsigned base, uint64_t *value);

/* Folds a string into a hash. Start from any number. File names depend on the result: never change it. */
uint64_t hl_hash_string(uint64_t hash, const char *string);

static inline bool hl_is_control(unsigned char byte)
{
	return byte < ' ' || byte == 0x7f;
}

/* `string` itself if it fits in `size` bytes, and else `buffer`, with its start and "...". */
const char *hl_abridge(const char *string, char *buffer, size_t size);

#endif
