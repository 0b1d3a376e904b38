/* The JSON as a Lua table, translated as it streams by. That JSON is ASCII, with \u for all else. */
#include "report/write/exporters.h"

#include <string.h>

struct translator {
	FILE *out;
	HL_ARRAY(bool) is_object; /* for each open table */
	bool awaits_key, in_key, in_string;
	char escape[sizeof "\\u0000"]; /* so far */
	size_t escape_length;
	unsigned high_surrogate;
	size_t letters_skipped; /* of "null" */
};

/* As decimal escapes of UTF-8, which every version of Lua reads. */
static void put_character(FILE *out, unsigned character)
{
	int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	fprintf(out, "\\%03u", (more ? 0xff80U >> more & 0xff : 0) | character >> 6 * more);
	while (more--)
		fprintf(out, "\\%03u", 0x80 | (character >> 6 * more & 0x3f));
}

static void put_in_escape(struct translator *lua, char byte)
{
	lua->escape[lua->escape_length++] = byte;
	if (lua->escape_length <
	    (lua->escape_length > 1 && lua->escape[1] == 'u' ? sizeof lua->escape - 1 : 2))
		return;
	lua->escape[lua->escape_length] = '\0';
	lua->escape_length = 0;
	if (lua->escape[1] != 'u') { /* the others that Jansson writes are Lua's too */
		fputs(lua->escape, lua->out);
		return;
	}
	unsigned unit = (unsigned)strtoul(lua->escape + 2, NULL, 16);
	if (unit >> 10 == 0xd800 >> 10)
		lua->high_surrogate = unit;
	else if (unit >> 10 == 0xdc00 >> 10)
		put_character(lua->out, 0x10000 + ((lua->high_surrogate & 0x3ff) << 10 | (unit & 0x3ff)));
	else
		put_character(lua->out, unit);
}

static void put_in_string(struct translator *lua, char byte)
{
	if (lua->escape_length || byte == '\\') {
		put_in_escape(lua, byte);
		return;
	}
	putc_unlocked(byte, lua->out);
	lua->in_string = byte != '"';
	if (!lua->in_string && lua->in_key)
		putc_unlocked(']', lua->out);
}

static void put_outside_string(struct translator *lua, char byte)
{
	if (byte == '{' || byte == '[')
		HL_PUSH(lua->is_object, byte == '{');
	else if (byte == '}' || byte == ']')
		lua->is_object.count--;
	if (byte == '{' || byte == '[' || byte == ',')
		lua->awaits_key = lua->is_object.count && lua->is_object.items[lua->is_object.count - 1];
	if (byte == '"') {
		lua->in_string = true;
		lua->in_key = lua->awaits_key;
		lua->awaits_key = false;
		fputs(lua->in_key ? "[\"" : "\"", lua->out);
	} else if (byte == 'n') {
		fputs("nil", lua->out);
		lua->letters_skipped = strlen("ull");
	} else {
		putc_unlocked(byte == '[' ? '{' : byte == ']' ? '}' : byte == ':' ? '=' : byte, lua->out);
	}
}

static ssize_t translate(void *cookie, const char *bytes, size_t size)
{
	struct translator *lua = cookie;

	for (const char *at = bytes; at < bytes + size; at++) {
		if (lua->letters_skipped)
			lua->letters_skipped--;
		else if (lua->in_string)
			put_in_string(lua, *at);
		else
			put_outside_string(lua, *at);
	}
	return ferror(lua->out) ? 0 : (ssize_t)size;
}

void hl_write_lua(struct hl_report *report, FILE *out)
{
	struct translator lua = { .out = out };
	FILE *json = fopencookie(&lua, "w", (cookie_io_functions_t){ .write = translate });

	if (!json)
		hl_out_of_memory();
	fputs("-- heapline's JSON as a table. Indexes into frames and nodes count from 0.\nheaplineProfile "
	      "= ",
	      out);
	hl_write_json(report, json);
	fclose(json);
	fputs("return heaplineProfile\n", out);
	free(lua.is_object.items);
}
