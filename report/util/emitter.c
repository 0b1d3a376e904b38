#include "report/util/emitter.h"

#include "report/util/escape.h"
#include "report/util/memory.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static void put_line_break(FILE *stream, int margin)
{
	putc_unlocked('\n', stream);
	while (margin--)
		putc_unlocked(' ', stream);
}

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

/* Every version of Lua reads decimal escapes of bytes; only some read \u. */
static void put_lua_escaped(FILE *stream, const char *text)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";

	for (; *text; text++) {
		const char *found = strchr(special, *text);
		if (found)
			fprintf(stream, "\\%c", letters[found - special]);
		else
			fprintf(stream, is_plain((unsigned char)*text) ? "%c" : "\\%03d",
			        (unsigned char)*text);
	}
}

/* Takes the value over. The result is to be freed. */
static char *encode(json_t *value, size_t flags)
{
	char *text = json_dumps(value, flags | JSON_ENCODE_ANY);

	if (!text)
		hl_out_of_memory();
	json_decref(value);
	return text;
}

__attribute__((noinline)) static void put_escaped(const struct hl_emitter *out, const char *text)
{
	char *valid = hl_escape_invalid(text);

	if (out->is_lua) {
		put_lua_escaped(out->stream, valid);
	} else {
		char *quoted = encode(json_string(valid), out->keeps_utf8 ? 0 : JSON_ENSURE_ASCII);
		fwrite(quoted + 1, 1, strlen(quoted) - 2, out->stream);
		free(quoted);
	}
	free(valid);
}

static void put_string(const struct hl_emitter *out, const char *text)
{
	FILE *stream = out->stream;

	putc_unlocked('"', stream);
	for (; is_plain((unsigned char)*text); text++)
		putc_unlocked(*text, stream);
	if (*text)
		put_escaped(out, text);
	putc_unlocked('"', stream);
}

static void put_key(const struct hl_emitter *out, const char *key)
{
	FILE *stream = out->stream;

	if (out->is_lua)
		putc_unlocked('[', stream);
	if (out->escapes_keys) {
		put_string(out, key);
	} else {
		putc_unlocked('"', stream);
		fputs_unlocked(key, stream);
		putc_unlocked('"', stream);
	}
	if (out->is_lua)
		putc_unlocked(']', stream);
	putc_unlocked(out->is_lua ? '=' : ':', stream);
	if (!out->is_dense)
		putc_unlocked(' ', stream);
}

/* Writes what comes before a value: the comma, the white space and the key. */
static inline void start_value(struct hl_emitter *out, const char *key)
{
	if (out->needs_comma)
		putc_unlocked(',', out->stream);
	if (out->indent && out->depth)
		put_line_break(out->stream, out->indent * out->depth);
	else if (out->needs_break)
		put_line_break(out->stream, out->margin);
	else if (out->needs_comma && !out->in_tuple && !out->is_dense)
		putc_unlocked(' ', out->stream);
	out->needs_comma = true;
	out->needs_break = false;
	if (key)
		put_key(out, key);
}

static void open_container(struct hl_emitter *out, const char *key, char bracket)
{
	start_value(out, key);
	putc_unlocked(out->is_lua ? '{' : bracket, out->stream);
	out->depth++;
	out->needs_comma = false;
}

static void close_container(struct hl_emitter *out, char bracket)
{
	out->depth--;
	if (out->indent && out->needs_comma) /* an empty container stays on its line */
		put_line_break(out->stream, out->indent * out->depth);
	putc_unlocked(out->is_lua ? '}' : bracket, out->stream);
	if (!out->depth)
		putc_unlocked('\n', out->stream);
	out->needs_comma = true;
	out->in_tuple = false;
}

void hl_emit_object(struct hl_emitter *out, const char *key)
{
	open_container(out, key, '{');
}

bool hl_emit_object_if(struct hl_emitter *out, const char *key, bool exists)
{
	if (exists)
		hl_emit_object(out, key);
	else
		hl_emit_null(out, key);
	return exists;
}

void hl_emit_end_object(struct hl_emitter *out)
{
	close_container(out, '}');
}

void hl_emit_array(struct hl_emitter *out, const char *key)
{
	open_container(out, key, '[');
}

void hl_emit_tuple(struct hl_emitter *out, const char *key)
{
	open_container(out, key, '[');
	out->in_tuple = true;
}

void hl_emit_end_array(struct hl_emitter *out)
{
	close_container(out, ']');
}

void hl_emit_break(struct hl_emitter *out, int margin)
{
	out->needs_break = true;
	out->margin = margin;
}

static void emit_literal(struct hl_emitter *out, const char *key, const char *literal)
{
	start_value(out, key);
	for (; *literal; literal++) /* for so short a text, faster than fputs */
		putc_unlocked(*literal, out->stream);
}

void hl_emit_null(struct hl_emitter *out, const char *key)
{
	emit_literal(out, key, out->is_lua ? "nil" : "null");
}

void hl_emit_bool(struct hl_emitter *out, const char *key, bool value)
{
	emit_literal(out, key, value ? "true" : "false");
}

void hl_emit_int(struct hl_emitter *out, const char *key, int64_t value)
{
	char digits[24], *start = digits + sizeof digits;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

	*--start = '\0';
	do
		*--start = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--start = '-';
	emit_literal(out, key, start);
}

void hl_emit_int_if(struct hl_emitter *out, const char *key, bool is_known, int64_t value)
{
	if (is_known)
		hl_emit_int(out, key, value);
	else
		hl_emit_null(out, key);
}

void hl_emit_int_unless_negative(struct hl_emitter *out, const char *key, int64_t value)
{
	hl_emit_int_if(out, key, value >= 0, value);
}

void hl_emit_real(struct hl_emitter *out, const char *key, double value)
{
	if (!isfinite(value)) {
		hl_emit_null(out, key);
		return;
	}
	char *text = encode(json_real(value), JSON_REAL_PRECISION(15));
	emit_literal(out, key, text);
	free(text);
}

void hl_emit_seconds(struct hl_emitter *out, const char *key, uint64_t nanoseconds)
{
	hl_emit_real(out, key, (double)nanoseconds / 1e9);
}

void hl_emit_number(struct hl_emitter *out, const char *key, const char *format, ...)
{
	va_list arguments;

	start_value(out, key);
	va_start(arguments, format);
	vfprintf(out->stream, format, arguments);
	va_end(arguments);
}

void hl_emit_string(struct hl_emitter *out, const char *key, const char *string)
{
	if (!string) {
		hl_emit_null(out, key);
		return;
	}
	start_value(out, key);
	put_string(out, string);
}

void hl_emit_string_and_free(struct hl_emitter *out, const char *key, char *string)
{
	hl_emit_string(out, key, string);
	free(string);
}

void hl_emit_ints(struct hl_emitter *out, const char *key, const int64_t *values, size_t count)
{
	hl_emit_tuple(out, key);
	for (size_t i = 0; i < count; i++)
		hl_emit_int(out, NULL, values[i]);
	hl_emit_end_array(out);
}

void hl_emit_strings(struct hl_emitter *out, const char *key, const struct hl_string_list *strings)
{
	hl_emit_array(out, key);
	for (size_t i = 0; i < strings->count; i++)
		hl_emit_string(out, NULL, strings->items[i]);
	hl_emit_end_array(out);
}
