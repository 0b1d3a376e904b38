#include "report/analyse/leaks/rules.h"

#include "common/sys/strbuf.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define BLANKS " \t"
#define PREFIX "leak:"

enum { MAX_QUOTED = 60 };

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(const char *line, size_t length, struct hl_string_list *patterns)
{
	const size_t prefix = strlen(PREFIX);

	while (length && strchr(BLANKS, line[length - 1]))
		length--;
	if (!length || *line == '#')
		return NULL;
	if (!hl_starts_with(line, PREFIX))
		return "is not of the form " PREFIX "PATTERN";
	if (length == prefix)
		return "has no pattern";
	hl_string_list_add(patterns, "%.*s", (int)(length - prefix), line + prefix);
	return NULL;
}

size_t hl_rules_parse(const char *text, const char *origin, struct hl_string_list *patterns,
                      struct hl_error *error)
{
	size_t bad_lines = 0;

	for (size_t number = 1; *text; number++) {
		text += hl_bom_size(text); /* on any line, as files may have been joined */
		text += strspn(text, BLANKS);
		size_t length = strcspn(text, "\r\n");
		const char *fault = parse_line(text, length, patterns);
		if (fault && bad_lines++ == 0)
			hl_error_set(error, "%s, line %zu: \"%.*s%s\" %s", origin, number,
			             (int)MIN(length, (size_t)MAX_QUOTED), text,
			             length > MAX_QUOTED ? "..." : "", fault);
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
	return bad_lines;
}

int hl_rules_read_text(const char *path, const char *kind, char **text, struct hl_error *error)
{
	FILE *file = fopen(path, "re");
	int result = 0;

	*text = NULL;
	if (!file)
		return hl_fail_errno(error, "open", path);
	char *content = hl_alloc(HL_RULES_SIZE_LIMIT + 2, 1);
	size_t size = fread(content, 1, HL_RULES_SIZE_LIMIT + 1, file);
	if (ferror(file))
		result = hl_fail_errno(error, "read", path);
	else if (strlen(content) < size)
		result = HL_FAIL(error, -EINVAL, "%s has NUL bytes: if it is UTF-16, save it as UTF-8", path);
	else if (size > HL_RULES_SIZE_LIMIT)
		result = HL_FAIL(error, -EFBIG, "%s is over 1 MiB, the limit for %s", path, kind);
	fclose(file);
	if (result < 0)
		free(content);
	else
		*text = content;
	return result;
}

int hl_rules_read(const char *path, struct hl_string_list *patterns, struct hl_string_list *warnings,
                  struct hl_error *error)
{
	char *text;
	size_t known = patterns->count;
	int result = hl_rules_read_text(path, "suppressions", &text, error);
	size_t bad_lines = text ? hl_rules_parse(text, path, patterns, error) : 0;

	free(text);
	if (bad_lines && patterns->count == known)
		return -EINVAL;
	if (bad_lines == 1)
		hl_string_list_add(warnings, "%s, and is ignored", error->message);
	else if (bad_lines)
		hl_string_list_add(warnings, "%s, and is the first of %zu lines that are ignored",
		                   error->message, bad_lines);
	return result;
}

bool hl_rule_matches(const char *pattern, const char *string)
{
	if (!string || !*string)
		return false;
	bool at_start = *pattern == '^';
	const char *end = string + strlen(string);

	for (pattern += at_start;; at_start = false) {
		size_t length = strcspn(pattern, "*"), left = (size_t)(end - string);
		bool last = !pattern[length];
		if (last && length && pattern[length - 1] == '$') {
			length--;
			return (at_start ? left == length : left >= length) &&
			       memcmp(end - length, pattern, length) == 0;
		}
		const char *found = memmem(string, at_start ? MIN(left, length) : left, pattern, length);
		if (!found || last)
			return found;
		string = found + length;
		pattern += length + 1;
	}
}
