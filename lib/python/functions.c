#include "python/functions.h"

#include "base/hidden.h"
#include "base/memory.h"
#include "base/program.h"
#include "python/interpreter.h"

#include <string.h>

/* About what a function takes in all tables, besides its strings. */
enum { FUNCTION_BYTES = 384 };

/* The first numbers stand for the functions that the quota had no room for, one for each origin. */
enum { LAST_UNLISTED = HL_ORIGIN_COUNT };

struct python_function {
	struct hl_function_entry entry;
	bool is_generated;
};

static struct functions {
	struct hl_map string_by_hash, function_by_hash, frame_by_line;
	struct hl_array strings, entries;
	uint32_t last_string, last_function;
} known;

void hl_functions_reset(void)
{
	known = (struct functions){ .string_by_hash = HL_MAP(HL_MAP_PLAIN),
		                    .function_by_hash = HL_MAP(HL_MAP_PLAIN),
		                    .frame_by_line = HL_MAP(HL_MAP_PLAIN),
		                    .last_function = LAST_UNLISTED };
}

/* UTF-8, but for the bytes of a path that Python could not decode, which it keeps as lone surrogates. A NUL
 * takes two bytes, so that it does not end the name. */
static void add_character(struct hl_strbuf *text, uint32_t character)
{
	unsigned count = character - 1 < 0x7f || character - 0xdc80 < 0x80 ? 1
	                 : character < 0x800                               ? 2
	                 : character < 0x10000                             ? 3
	                                                                   : 4;
	char bytes[4];

	for (unsigned i = count - 1; i; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(count == 1 ? character : character | 0xff00 >> count);
	hl_strbuf_add_bytes(text, bytes, count);
}

static const char *read_string(const char *string, char buffer[HL_PYTHON_NAME_SIZE])
{
	enum { IS_STRING = 1 << 28, IS_COMPACT = 8, IS_ASCII = 16, LONGEST_END = 4 + sizeof "..." };
	struct hl_strbuf text = hl_strbuf_in(buffer, HL_PYTHON_NAME_SIZE);
	const char *type = string ? hl_pointer_at(string, hl_python_field(HL_OBJECT_TYPE)) : NULL;

	if (!type || !(hl_long_at(type, hl_python_field(HL_TYPE_FLAGS)) & IS_STRING))
		return buffer;
	int32_t state = hl_int_at(string, hl_python_field(HL_STRING_STATE)) >> hl_python.layout.width_bit;
	int32_t width = state & 7;
	const char *content = !(state & IS_COMPACT) ? hl_pointer_at(string, hl_python.layout.wide_content)
	                      : state & IS_ASCII    ? string + hl_python.layout.ascii_content
	                                            : string + hl_python.layout.wide_content;
	for (uint64_t i = 0; content && i < hl_long_at(string, hl_python_field(HL_OBJECT_LENGTH)); i++) {
		if (text.length + LONGEST_END > text.capacity) {
			hl_strbuf_add(&text, "...");
			break;
		}
		add_character(&text, width == 4   ? ((const uint32_t *)content)[i]
		                     : width == 2 ? ((const uint16_t *)content)[i]
		                                  : ((const uint8_t *)content)[i]);
	}
	return buffer;
}

static uint64_t key_of(uint64_t hash)
{
	return hl_map_key(hash ? hash : 1);
}

static uint32_t string_number(const char *string)
{
	uint64_t key = key_of(hl_hash_string(1, string));
	uint32_t number = (uint32_t)hl_map_get(&known.string_by_hash, key);

	if (number)
		return number;
	number = known.last_string + 1;
	const char *copy = hl_frames_keep_string(string);
	if (!copy || !hl_array_fit(&known.strings, number + 1, sizeof copy) ||
	    !hl_map_put(&known.string_by_hash, key, number))
		return 0;
	((const char **)known.strings.items)[number] = copy;
	return known.last_string = number;
}

/* multiprocessing starts its children with `python -c`, and that code is not the user's. */
static enum hl_origin origin_of(const char *name, const char *file)
{
	static const char command[] = "\0-c\0from multiprocessing.";
	enum hl_origin origin = hl_python_origin(name, file);

	return origin == HL_ORIGIN_STRING && memmem(hl_program.arguments, hl_program.arguments_size, command,
	                                            sizeof command - 1)
	               ? HL_ORIGIN_STANDARD
	               : origin;
}

static struct python_function *function_at(uint32_t function)
{
	return (struct python_function *)known.entries.items + function;
}

static bool is_library(enum hl_origin origin)
{
	return origin == HL_ORIGIN_PACKAGE || origin == HL_ORIGIN_STANDARD;
}

static bool is_generated(const char *file, enum hl_origin origin)
{
	if (*file == '<')
		return !hl_starts_with(file, "<frozen ");
	return !is_library(origin) && hl_frames_is_generated(file);
}

uint32_t hl_functions_number(const char *code)
{
	static HL_LARGE_BSS char name[HL_PYTHON_NAME_SIZE], file[HL_PYTHON_NAME_SIZE];

	read_string(hl_pointer_at(code, hl_python.layout.code.name), name);
	read_string(hl_pointer_at(code, hl_python.layout.code.file), file);

	uint64_t key = key_of(hl_hash_string(hl_hash_string(strlen(name), name), file));
	uint32_t function = (uint32_t)hl_map_get(&known.function_by_hash, key);
	if (function)
		return function;
	enum hl_origin origin = origin_of(name, file);
	struct python_function fresh = { .is_generated = is_generated(file, origin) };
	if (!hl_frames_admit(fresh.is_generated, FUNCTION_BYTES + 2 * (strlen(name) + strlen(file)),
	                     HL_MARK_NAMES))
		return 1 + origin;
	fresh.entry = (struct hl_function_entry){ string_number(name), string_number(hl_hidden_path(file)),
		                                  origin };
	function = known.last_function + 1;
	if (!fresh.entry.name || !fresh.entry.file ||
	    !hl_array_fit(&known.entries, function + 1, sizeof fresh) ||
	    !hl_map_put(&known.function_by_hash, key, function))
		return 0;
	*function_at(function) = fresh;
	return known.last_function = function;
}

static uint64_t line_key(uint32_t function, uint32_t line)
{
	return hl_map_key((uint64_t)function << 32 | line);
}

uint32_t hl_functions_frame(uint32_t function, uint32_t line)
{
	if (function <= LAST_UNLISTED)
		return HL_UNLISTED_FRAME + function;
	uint32_t frame = (uint32_t)hl_map_get(&known.frame_by_line, line_key(function, line));
	const struct python_function *holder = function_at(function);
	enum hl_quota_mark mark = is_library(holder->entry.origin) ? HL_MARK_LIBRARY_LINES : HL_MARK_NAMES;
	if (!frame && line && !hl_frames_admit(holder->is_generated, HL_FRAME_BYTES, mark)) {
		line = 0;
		frame = (uint32_t)hl_map_get(&known.frame_by_line, line_key(function, line));
	}
	if (frame || !hl_map_reserve(&known.frame_by_line))
		return frame;
	frame = hl_frames_add((struct hl_frame_entry){ line, function, HL_FRAME_PYTHON });
	hl_map_put(&known.frame_by_line, line_key(function, line), frame);
	return frame;
}

struct hl_function_entry hl_functions_entry(uint32_t function)
{
	return function_at(function)->entry;
}

const char *hl_functions_string(uint32_t number)
{
	return ((char **)known.strings.items)[number];
}
