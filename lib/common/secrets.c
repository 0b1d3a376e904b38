/* One pass from left to right. An argument may be a script, a URL or a connection string, so it is divided
 * further: into words at blanks and quotes, and those into names at any other punctuation. Where it is
 * unclear how far a secret reaches, more is masked and not less. */
#include "common/secrets.h"

#include "common/secret_names.h"
#include "common/text.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define STARS "***"

struct scan {
	char *end; /* after the last NUL */
	bool is_source;
	uint32_t programs; /* see hl_secret_programs_after */
	/* Of the argument that the scan is in: */
	const char *argument;
	bool has_words; /* it is a script, or a blank has been passed, so a blank ends a value */
	char quote;     /* the one that is open, or 0 */
};

/* How far a value reaches that has no quotes of its own. */
enum reach {
	WHOLE_ARGUMENT,
	WHOLE_LINE, /* of a header: to the end of the argument, of the quotes around it, or else of the word
	             */
	NEXT_KEY,   /* the same, but no further than the next key=value */
};

static bool is_in(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

static bool is_quote(char byte)
{
	return byte == '"' || byte == '\'';
}

static bool is_of_name(char byte)
{
	return hl_is_letter(byte) || hl_is_digit(byte) || byte == '-' || byte == '_' || byte == '.';
}

static char *end_of_name(char *at)
{
	while (is_of_name(*at))
		at++;
	return at;
}

static void hide(struct scan *scan, char *start, const char *end)
{
	size_t length = (size_t)(end - start), stars = length < strlen(STARS) ? length : strlen(STARS);

	memset(start, '*', stars);
	memmove(start + stars, end, (size_t)(scan->end - end));
	scan->end -= length - stars;
	memset(scan->end, 0, length - stars);
}

static bool comes_before_key(char *at)
{
	return is_in(*at, " &;,") && hl_is_letter(at[1]) && end_of_name(at + 1)[0] == '=' &&
	       !is_in(end_of_name(at + 1)[1], "=");
}

/* The closing quote, or the end of the argument. */
static char *end_of_quoted(char *at, char quote)
{
	for (; *at; at++) {
		if (quote == '\'' && hl_starts_with(at, "'\\''"))
			at += 3;
		else if (at[1] && (*at == '\\' || (*at == quote && at[1] == quote)))
			at++;
		else if (*at == quote)
			break;
	}
	return at;
}

static char *end_of_shell_word(char *at)
{
	for (; *at && !is_in(*at, BLANKS); at++) {
		if (is_in(*at, ";&|") && (!at[1] || is_in(at[1], BLANKS "&|")))
			break;
		if (is_quote(*at))
			at = end_of_quoted(at + 1, *at);
		else if (*at == '\\')
			at++;
		if (!*at)
			break;
	}
	return at;
}

/* Moves *start past an opening quote. */
static char *end_of_value(const struct scan *scan, char **start, enum reach reach)
{
	char *at = *start;

	if (reach == WHOLE_ARGUMENT)
		return at + strlen(at);
	if (*at == '\\' && at[1] == '"') {
		char *end = strstr(*start += 2, "\\\"");
		return end ? end : at + strlen(at);
	}
	if (is_quote(*at) && (*at != scan->quote || hl_starts_with(at, "'\\''"))) {
		if (*at == scan->quote) /* a quote within quotes, as a shell writes it */
			return end_of_quoted(at, *at);
		return end_of_quoted(++*start, *at);
	}
	char *end = scan->quote       ? end_of_quoted(at, scan->quote)
	            : scan->has_words ? end_of_shell_word(at)
	                              : at + strlen(at);
	while (reach == NEXT_KEY && at < end && !comes_before_key(at))
		at++;
	return reach == NEXT_KEY ? at : end;
}

/* $PASSWORD and $(cat file) only tell a shell where the secret is. */
static bool is_reference(const char *value, const char *end)
{
	if (*value++ != '$' || value >= end)
		return false;
	if (is_in(*value, "({"))
		return true;
	while (value < end && (hl_is_upper(*value) || *value == '_'))
		value++;
	return value == end;
}

static bool is_harmless(const struct scan *scan, const char *value, const char *end, enum hl_secrecy secrecy)
{
	size_t length = (size_t)(end - value);
	bool is_path = *value == '/' || hl_starts_with(value, "./") || hl_starts_with(value, "../") ||
	               hl_starts_with(value, "~/");

	if (secrecy == HL_SECRET_UNLESS_PATH && (is_path || (length <= 2 && hl_is_digit(*value))))
		return true;
	return (hl_starts_with(value, STARS) && (!value[3] || is_in(value[3], BLANKS "\"'"))) ||
	       (scan->has_words && is_reference(value, end)) || (scan->is_source && length < 4) ||
	       hl_is_among(value, length, "0 1 true false yes no on off none null ");
}

static void mask_value(struct scan *scan, char *value, enum reach reach, enum hl_secrecy secrecy)
{
	char *end = end_of_value(scan, &value, reach);

	if (secrecy == HL_SECRET_AFTER_COLON) {
		char *colon = memchr(value, ':', (size_t)(end - value));
		value = colon && colon[1] != '/' ? colon + 1 : end;
	}
	if (value < end && !is_harmless(scan, value, end, secrecy))
		hide(scan, value, end);
}

/* `gap` follows an option. An option that comes next shows that this one has no value. */
static void mask_next_word(struct scan *scan, char *gap, enum hl_secrecy secrecy)
{
	char *value = *gap ? gap + strspn(gap, " \t") : gap + 1;

	if (value == gap || value >= scan->end)
		return;
	bool is_option = *value == '-' && (value[1] == '-' || strcspn(value, BLANKS) <= 2);
	if (is_option || (*gap && is_in(*value, ";&|<>")))
		return;
	scan->has_words = *gap;
	if (!*gap)
		scan->quote = '\0';
	mask_value(scan, value, *gap ? WHOLE_LINE : WHOLE_ARGUMENT, secrecy);
}

/* Whether the text at `at` is an argument's start, where the program takes all that follows as it is. */
static bool starts_plain_argument(const struct scan *scan, const char *at)
{
	return at == scan->argument && !scan->has_words;
}

/* name=value, name: value, "name": "value", and name = "value". */
static void mask_assigned(struct scan *scan, const char *name, char *sign, enum hl_secrecy secrecy)
{
	char *value = sign + 1 + (*sign == '=' && sign[1] == '>');
	char *later = value + strspn(value, " \t");
	bool is_literal = is_quote(later[*later == '\\']), is_header = *sign == ':';
	bool is_in_path = name > scan->argument + 1 && name[-1] == '/';

	if ((*value == *sign && scan->has_words) || (scan->is_source && !is_literal) ||
	    (is_header && (is_in(*value, ":/") || is_in_path)))
		return;
	if (is_header || is_literal || sign[-1] == ' ')
		value = later;
	char *scheme_end = end_of_name(value);
	if (*scheme_end == ' ' && hl_is_among(value, (size_t)(scheme_end - value),
	                                      "bearer basic token digest negotiate apikey bot "))
		value = scheme_end + 1;
	bool is_whole =
		starts_plain_argument(scan, name) && !is_header &&
		(*name == '-' || (hl_is_upper(*name) && hl_is_upper(sign[-1]) && !strchr(value, ';')));
	mask_value(scan, value, is_whole ? WHOLE_ARGUMENT : is_header ? WHOLE_LINE : NEXT_KEY, secrecy);
}

/* scheme://user:password@host. People leave slashes and at signs in the password unescaped. */
static void mask_in_url(struct scan *scan, char *user)
{
	char *colon = user + strcspn(user, ":/[\"'" BLANKS);

	if (*colon != ':')
		return;
	char *password = colon + 1, *sign = password + strcspn(password, "@" BLANKS);
	size_t digits = strspn(password, "0123456789");
	if (*sign != '@' || (digits && is_in(password[digits], "/?,\"'")) || hl_starts_with(sign, "@sha256:"))
		return;
	for (char *at = sign; *at && !is_in(*at, "?,;\"'" BLANKS) && !hl_starts_with(at, "://"); at++)
		sign = *at == '@' && at[-1] != '/' ? at : sign;
	if (!is_reference(password, sign))
		hide(scan, password, sign);
}

/* user:password@tcp(host), as Go's drivers take it. */
static void mask_in_data_source(struct scan *scan, char *password)
{
	enum { LONGEST = 128 };

	for (char *at = password; *at > ' ' && at < password + LONGEST; at++) {
		if (*at == '@' && (hl_starts_with(at, "@tcp(") || hl_starts_with(at, "@unix("))) {
			hide(scan, password, at);
			return;
		}
	}
}

static void mask_private_key(struct scan *scan, char *key)
{
	char *end = strstr(key, "-----END");

	hide(scan, key, end ? end : key + strlen(key));
}

/* A bare word, then a blank or the end of the argument, then the secret. */
static bool announces_secret(const struct scan *scan, const char *name, const char *end)
{
	size_t length = (size_t)(end - name);

	if (length == strlen("Bearer") && hl_starts_with(name, "Bearer "))
		return !scan->is_source || strcspn(end + 1, "\"'{%$" BLANKS) >= 16;
	if (*end == ' ' && end[1] == '\'' && hl_is_among(name, length, "password by ")) /* SQL */
		return length > 2 ||
		       (name - scan->argument >= 11 && hl_is_among(name - 11, 10, "identified "));
	return !scan->is_source && length >= strlen("masterauth") &&
	       hl_is_among(name, length, "requirepass masterauth aws_secret_access_key ");
}

static void look_at_name(struct scan *scan, char *name, char *end, bool starts_word)
{
	size_t length = (size_t)(end - name);
	char *sign = end + (*end == '\\');
	enum hl_secrecy secrecy;

	sign += is_quote(*sign);
	bool closes_quote = sign > end && sign[-1] == scan->quote;
	sign += *sign == ']';
	while (*sign == ' ')
		sign++;
	if (hl_is_token(name, length)) {
		hide(scan, name, end);
	} else if (*end == ':' && hl_starts_with(end, "://")) {
		mask_in_url(scan, end + strlen("://"));
	} else if ((*sign == '=' || *sign == ':') && (secrecy = hl_secrecy_of_name(name, length))) {
		char quote = scan->quote;
		if (closes_quote)
			scan->quote = '\0';
		mask_assigned(scan, name, sign, secrecy);
		scan->quote = quote;
	} else if (*end == ':') {
		mask_in_data_source(scan, end + 1);
	} else if (*name == 'K' && hl_starts_with(name, "KEY-----") && name - scan->argument >= 8 &&
	           hl_starts_with(name - 8, "PRIVATE ") && name[8] && !is_quote(name[8])) {
		mask_private_key(scan, name + strlen("KEY-----"));
	} else if (*end && *end != ' ' && *end != '\t') {
		return;
	} else if (*name == '-' && starts_word && !scan->is_source) {
		if ((secrecy = hl_secrecy_of_name(name, length)) && !hl_is_switch(name))
			mask_next_word(scan, end, secrecy);
	} else if (starts_word && announces_secret(scan, name, end)) {
		mask_next_word(scan, end, HL_SECRET_ALWAYS);
	}
}

static void look_at_word(struct scan *scan, char *word)
{
	if (scan->is_source || (*word == '-' && !scan->programs))
		return;
	size_t length = strcspn(word, "\"';" BLANKS), flag_length = 0;
	if (*word != '-') {
		scan->programs = hl_secret_programs_after(scan->programs, word, length);
		return;
	}
	enum hl_secrecy secrecy = hl_secrecy_of_flag(scan->programs, word, length, &flag_length);
	char *rest = word + flag_length;
	if (secrecy && *rest && !is_in(*rest, BLANKS))
		mask_value(scan, rest, starts_plain_argument(scan, word) ? WHOLE_ARGUMENT : WHOLE_LINE,
		           secrecy);
	else if (secrecy && secrecy != HL_SECRET_IF_ATTACHED)
		mask_next_word(scan, rest, secrecy);
}

/* Takes note of a byte that is in no name. Returns whether a word may start after it. */
static bool pass(struct scan *scan, char byte)
{
	switch (byte) {
	case '"':
	case '\'':
		if (!scan->quote || scan->quote == byte)
			scan->quote = (char)(scan->quote ? '\0' : byte);
		return true;
	case ' ':
	case '\t':
	case '\n':
		scan->has_words = true;
		return true;
	case ';':
	case '|':
	case '&':
		if (scan->has_words && !scan->quote)
			scan->programs = 0;
		return true;
	default:
		return byte == '(' || byte == '`';
	}
}

/* Returns the start of the next argument. */
static char *mask_argument(struct scan *scan, char *at)
{
	bool starts_word = true;

	scan->argument = at;
	scan->quote = '\0';
	while (*at) {
		if (starts_word)
			look_at_word(scan, at);
		if (is_of_name(*at)) {
			char *end = end_of_name(at);
			look_at_name(scan, at, end, starts_word);
			at = *at == '*' ? at : end;
			starts_word = false;
		} else {
			starts_word = pass(scan, *at++);
		}
	}
	return at + 1;
}

/* -c, or -lc and the like, give a shell its script. */
static bool comes_before_script(const char *argument, const char *next)
{
	return *argument == '-' && next - argument <= 6 && next[-2] == 'c';
}

size_t hl_mask_arguments(char *arguments, size_t size)
{
	struct scan scan = { .end = arguments + size };

	for (char *at = arguments; at < scan.end;) {
		at = mask_argument(&scan, at);
		scan.has_words = comes_before_script(scan.argument, at);
	}
	return (size_t)(scan.end - arguments);
}

void hl_mask_command(char *command)
{
	mask_argument(&(struct scan){ .end = command + strlen(command) + 1, .has_words = true }, command);
}

void hl_mask_source(char *line)
{
	mask_argument(&(struct scan){ .end = line + strlen(line) + 1, .has_words = true, .is_source = true },
	              line);
}
