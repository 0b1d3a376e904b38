/* emitter.h: writes a JSON document, or the same as a Lua table, straight to a stream. It holds no part of
 * the document in memory, and puts in the commas, quotes and white space.
 *
 * `key` names a member of an object; it is NULL in an array and for the document itself. Strings may hold
 * any bytes: a byte that is not UTF-8 becomes the text \xNN. Failure: see ferror(stream). */
#ifndef HL_UTIL_EMITTER_H
#define HL_UTIL_EMITTER_H

#include "report/util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Set the stream and the style, and leave the rest zero. The default style is compact JSON in ASCII. */
struct hl_emitter {
	FILE *stream;
	int indent;        /* if not 0, each value has its own line, with this many spaces for each level */
	bool is_lua;       /* Lua's syntax */
	bool is_dense;     /* no space after commas and colons */
	bool keeps_utf8;   /* characters beyond ASCII are not escaped */
	bool escapes_keys; /* keys may hold any bytes, like strings; otherwise they must need no escapes */

	int depth;
	bool needs_comma, in_tuple, needs_break;
	int margin; /* of the line that needs_break asks for */
};

/* A newline follows the end of the outermost object. */
void hl_emit_object(struct hl_emitter *out, const char *key);
/* Opens an object if `exists`, and writes null otherwise. Returns `exists`. */
bool hl_emit_object_if(struct hl_emitter *out, const char *key, bool exists);
void hl_emit_end_object(struct hl_emitter *out);
void hl_emit_array(struct hl_emitter *out, const char *key);
/* An array of scalars, with no space after its commas. */
void hl_emit_tuple(struct hl_emitter *out, const char *key);
void hl_emit_end_array(struct hl_emitter *out);
/* In the compact style, starts the next value on a new line, after `margin` spaces. */
void hl_emit_break(struct hl_emitter *out, int margin);

void hl_emit_null(struct hl_emitter *out, const char *key);
void hl_emit_bool(struct hl_emitter *out, const char *key, bool value);
void hl_emit_int(struct hl_emitter *out, const char *key, int64_t value);
/* Writes null unless `is_known`. */
void hl_emit_int_if(struct hl_emitter *out, const char *key, bool is_known, int64_t value);
/* Writes null for a negative value, which stands for an unknown one. */
void hl_emit_int_unless_negative(struct hl_emitter *out, const char *key, int64_t value);
/* With up to 15 digits. Infinity and NaN become null. */
void hl_emit_real(struct hl_emitter *out, const char *key, double value);
void hl_emit_seconds(struct hl_emitter *out, const char *key, uint64_t nanoseconds);
/* A number in the caller's own format. */
__attribute__((format(printf, 3, 4))) void hl_emit_number(struct hl_emitter *out, const char *key,
                                                          const char *format, ...);
/* NULL becomes null. */
void hl_emit_string(struct hl_emitter *out, const char *key, const char *string);
void hl_emit_string_and_free(struct hl_emitter *out, const char *key, char *string);

/* Whole arrays. */
void hl_emit_ints(struct hl_emitter *out, const char *key, const int64_t *values, size_t count);
void hl_emit_strings(struct hl_emitter *out, const char *key, const struct hl_string_list *strings);

#endif
