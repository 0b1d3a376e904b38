/* inih finds the sections and keys. It knows no quotes, takes an indented key for the rest of the value
 * before it, and most builds cut a line at 200 bytes. So inih gets each line without its indentation and its
 * value, and values are parsed here. */
#include "launcher/config_file.h"

#include "common/options/settings_text.h"
#include "launcher/message.h"
#include "launcher/settings.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define COMMENT_SIGNS ";#"

struct ini_reader {
	const char *path;
	char *rest;         /* the lines to come */
	char *value;        /* what follows the key on this line */
	int line;           /* its number */
	bool awaits_answer; /* inih has not called back, as for a line that it cannot parse */
	bool is_heading;
};

__attribute__((noreturn)) static void refuse(const struct ini_reader *source, const char *cause)
{
	hl_die(HL_EXIT_FAILED, "%s:%d: %s", source->path, source->line, cause);
}

static bool is_blank_or_comment(const char *text)
{
	return strchr(COMMENT_SIGNS, text[strspn(text, BLANKS)]);
}

static char *next_line(struct ini_reader *source)
{
	char *line = source->rest, *end = line + strcspn(line, "\r\n");

	source->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
	source->line++;
	*end = '\0';
	return line + strspn(line, BLANKS);
}

static char *feed(char *buffer, int size, void *stream)
{
	struct ini_reader *source = stream;
	struct hl_strbuf text = hl_strbuf_in(buffer, (size_t)size);

	/* inih reports a section only along with a key, so each heading is followed by a key without a
	 * name. */
	if (source->is_heading) {
		source->is_heading = false;
		hl_strbuf_add(&text, "=");
		return buffer;
	}
	if (source->awaits_answer)
		refuse(source, "expected KEY = VALUE or [GROUP]");
	if (!*source->rest)
		return NULL;
	char *line = next_line(source);
	if (is_blank_or_comment(line))
		return buffer;

	source->awaits_answer = true;
	source->is_heading = *line == '[';
	size_t length = strcspn(line, source->is_heading ? "]" COMMENT_SIGNS : "=:");
	if (source->is_heading && (line[length] != ']' || !is_blank_or_comment(line + length + 1)))
		refuse(source, "expected [GROUP] on a line of its own");
	source->value = source->is_heading ? NULL : line + length + (line[length] != '\0');
	char delimiter = line[length];
	while (length && strchr(BLANKS, line[length - 1]))
		length--;
	hl_strbuf_add_bytes(&text, line, length);
	hl_strbuf_add_bytes(&text, &delimiter, 1);
	return buffer;
}

/* Between double quotes, \" \\ and \xHH are escapes. Any other backslash stands for itself. */
static char unescape(const char **cursor)
{
	const char *at = *cursor;

	if (at[0] == '\\' && (at[1] == '\\' || at[1] == '"'))
		return *++*cursor;
	if (at[0] != '\\' || at[1] != 'x' || !isxdigit((unsigned char)at[2]) ||
	    !isxdigit((unsigned char)at[3]))
		return *at;
	char byte = (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
	if (!byte)
		return *at;
	*cursor += 3;
	return byte;
}

static void unquote(const struct ini_reader *source, char *value)
{
	const char quote = *value, *at = value + 1;

	for (; *at && *at != quote; at++)
		*value++ = (char)(quote == '"' ? unescape(&at) : *at);
	if (!*at)
		refuse(source, "the closing quote is missing");
	if (!is_blank_or_comment(at + 1))
		refuse(source, "only a comment may follow the closing quote");
	*value = '\0';
}

/* In a name or a list, a comment needs a blank before it: "a;b" must not silently become "a". */
static void drop_comment(char *value, const struct hl_option *option)
{
	bool needs_blank = hl_option_is_text(option) || option->type == HL_TYPE_SIGNALS;
	char *end = value;

	while (*end &&
	       !(strchr(COMMENT_SIGNS, *end) && (!needs_blank || end == value || strchr(BLANKS, end[-1]))))
		end++;
	while (end > value && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
}

static void take_value(const struct ini_reader *source, const char *group, const char *name)
{
	char *location = hl_format("%s:%d: ", source->path, source->line);
	char *key = hl_format("%s%s%s", group, *group ? ":" : "", name);
	char *value = source->value + strspn(source->value, BLANKS);

	if (!*group)
		refuse(source, hl_format("'%s' comes before any [GROUP]; the nearest setting is %s", name,
		                         hl_setting_nearest(name)));
	const struct hl_option *option = hl_setting_find(location, key);
	if (*value == '"' || *value == '\'')
		unquote(source, value);
	else
		drop_comment(value, option);
	hl_setting_set_from(location, option, value);
	free(key);
	free(location);
}

/* The first key below a mistyped heading tells best what was meant. */
static void check_group(struct ini_reader *source, const char *group)
{
	const char *name = "";

	if (hl_is_group(group))
		return;
	struct ini_reader below = *source;
	while (*below.rest && is_blank_or_comment(name))
		name = next_line(&below);
	char *key = hl_format("%s:%.*s", group, (int)strcspn(name, BLANKS COMMENT_SIGNS "=:["), name);
	refuse(source, hl_format("there is no group [%s]; the nearest setting is %s", group,
	                         hl_setting_nearest(key)));
}

static int take(void *stream, const char *section, const char *name, const char *value)
{
	struct ini_reader *source = stream;
	const char *group = section + strspn(section, BLANKS);

	(void)value;
	source->awaits_answer = false;
	if (source->value)
		take_value(source, group, name);
	else
		check_group(source, group);
	return 1;
}

static char *read_text(const char *path)
{
	FILE *file = fopen(path, "re");
	char *content = NULL;
	size_t capacity = 0;
	ssize_t length = file ? getdelim(&content, &capacity, '\0', file) : -1;

	if (!file || ferror(file) || (length < 0 && !feof(file)))
		hl_die(HL_EXIT_FAILED, "cannot read %s: %s", path, strerror(errno));
	fclose(file);
	if (length > 0 && content[length - 1] == '\0')
		hl_die(HL_EXIT_FAILED, "%s is no INI file in UTF-8: it holds a NUL byte, as UTF-16 would",
		       path);
	if (length > 0)
		return content;
	free(content);
	return hl_format("%s", "");
}

void hl_config_load(const char *path)
{
	char *content = read_text(path);
	struct ini_reader source = { .path = path, .rest = content };

	source.rest += hl_bom_size(content);
	if (ini_parse_stream(feed, &source, take, &source) != 0)
		refuse(&source, "cannot be parsed");
	free(content);
}

void hl_config_print(FILE *out)
{
	static char content[HL_SETTINGS_TEXT_MAX];
	struct hl_strbuf text = HL_TEXT(content);
	const char *values[HL_OPTION_COUNT];

	for (int id = 0; id < HL_OPTION_COUNT; id++)
		values[id] = hl_setting_text(id);
	hl_strbuf_add(&text, "; Settings for heapline -c FILE.\n");
	hl_settings_format(&text, values);
	fputs(content, out);
}
