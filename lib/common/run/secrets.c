/* One pass from left to right. An argument may be a script, a URL or a connection string, so it is divided
 * further: into words at blanks and quotes, and those into names at any other punctuation. Where it is
 * unclear how far a secret reaches, more is masked and not less. */
#include "common/run/secrets.h"

#include "common/run/secret_names.h"
#include "common/sys/strbuf.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define STARS "***"

struct secret_scan {
	char *end; /* after the last NUL */
	bool is_source;
	uint32_t programs; /* see hl_secret_programs_after */
	/* Of the argument that the scan is in: */
	const char *argument;
	bool has_words; /* it is a script, or a blank has been passed, so a blank ends a value */
	char quote;     /* the quote that is open, or 0 */
};

/* How far a value reaches that has no quotes of its own. */
enum extent {
	WHOLE_ARGUMENT,
	WHOLE_LINE, /* a header's: to the end of the argument, its quotes or the word */
	NEXT_KEY,   /* as WHOLE_LINE, but no further than the next key=value */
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

static void hide(struct secret_scan *scan, char *start, const char *end)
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
static char *end_of_value(const struct secret_scan *scan, char **start, enum extent extent)
{
	char *at = *start;

	if (extent == WHOLE_ARGUMENT)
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
	while (extent == NEXT_KEY && at < end && !comes_before_key(at))
		at++;
	return extent == NEXT_KEY ? at : end;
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

static bool is_harmless(const struct secret_scan *scan, const char *value, const char *end,
                        enum hl_secrecy secrecy)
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

static void mask_value(struct secret_scan *scan, char *value, enum extent extent, enum hl_secrecy secrecy)
{
	char *end = end_of_value(scan, &value, extent);

	if (secrecy == HL_SECRET_AFTER_COLON) {
		char *colon = memchr(value, ':', (size_t)(end - value));
		value = colon && colon[1] != '/' ? colon + 1 : end;
	} else if (secrecy == HL_SECRET_AFTER_PERCENT || secrecy == HL_SECRET_AFTER_EQUALS) {
		char *sign =
			memchr(value, secrecy == HL_SECRET_AFTER_PERCENT ? '%' : '=', (size_t)(end - value));
		value = sign ? sign + 1 : end;
	}
	if (value < end && !is_harmless(scan, value, end, secrecy))
		hide(scan, value, end);
}

/* `gap` follows an option. An option that comes next shows that this one has no value. */
static void mask_next_word(struct secret_scan *scan, char *gap, enum hl_secrecy secrecy)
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

/* Redis's AUTH password, or AUTH user password. `gap` follows the command. */
static void mask_after_auth(struct secret_scan *scan, char *gap)
{
	char *first = *gap ? gap + strspn(gap, " \t") : gap + 1;

	if (first >= scan->end)
		return;
	char *end = *gap ? end_of_shell_word(first) : first + strlen(first);
	char *second = *gap ? end + strspn(end, " \t") : end + 1;
	bool is_redirection = *gap && is_in(second[hl_is_digit(*second)], "<>");
	bool has_user = second < scan->end && *second && !is_redirection &&
	                !(*gap && (scan->quote || is_in(*second, ";&|#)\n")));
	mask_next_word(scan, has_user ? end : gap, HL_SECRET_ALWAYS);
}

/* Oracle's user/password@database, where the database may be left out. */
static void mask_in_logon(struct secret_scan *scan, char *user)
{
	char *slash = user;

	while (hl_is_letter(*slash) || hl_is_digit(*slash) || is_in(*slash, "_$#"))
		slash++;
	if (slash == user || *slash != '/')
		return;
	char *password = slash + 1, *end = end_of_value(scan, &password, NEXT_KEY);
	char *sign = password == slash + 1 ? memrchr(password, '@', (size_t)(end - password)) : NULL;
	end = sign ? sign : end;
	if (!is_harmless(scan, password, end, HL_SECRET_ALWAYS))
		hide(scan, password, end);
}

/* Whether the text at `at` is an argument's start, where the program takes all that follows as it is. */
static bool starts_plain_argument(const struct secret_scan *scan, const char *at)
{
	return at == scan->argument && !scan->has_words;
}

/* name=value, name: value, "name": "value", and name = "value". */
static void mask_assigned(struct secret_scan *scan, const char *name, char *sign, enum hl_secrecy secrecy)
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
static void mask_in_url(struct secret_scan *scan, char *user)
{
	char *end = end_of_name(user), *host = *end == ':' ? end + strcspn(end, "@/" BLANKS) : end;

	if (*host == '@' && !hl_starts_with(host, "@sha256:") &&
	    hl_is_token_as_user(user, (size_t)(end - user)))
		hide(scan, user, end);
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
static void mask_in_data_source(struct secret_scan *scan, char *password)
{
	enum { LONGEST = 128 };

	for (char *at = password; *at > ' ' && at < password + LONGEST; at++) {
		if (*at == '@' && (hl_starts_with(at, "@tcp(") || hl_starts_with(at, "@unix("))) {
			hide(scan, password, at);
			return;
		}
	}
}

static void mask_private_key(struct secret_scan *scan, char *key)
{
	char *end = strstr(key, "-----END");

	hide(scan, key, end ? end : key + strlen(key));
}

/* Whether the word from `name` to `end` is one, such as Bearer, that is followed by a blank and a secret. */
static bool announces_secret(const struct secret_scan *scan, const char *name, const char *end)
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

/* The signature of a signed URL lets anybody use it. Elsewhere these names hold no secret. */
static bool is_signature_in_query(const struct secret_scan *scan, const char *name, const char *end)
{
	return *end == '=' && name > scan->argument && is_in(name[-1], "?&") &&
	       hl_is_among(name, (size_t)(end - name), "sig signature x-goog-signature ");
}

static void look_at_name(struct secret_scan *scan, char *name, char *end, bool starts_word)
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
	} else if (is_signature_in_query(scan, name, end)) {
		mask_value(scan, end + 1, NEXT_KEY, HL_SECRET_ALWAYS);
	} else if (*end == ':' && hl_starts_with(name, "jdbc:oracle:")) {
		char *driver_end = end_of_name(name + strlen("jdbc:oracle:"));
		mask_in_logon(scan, driver_end + (*driver_end == ':'));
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
	} else if (starts_word && scan->programs & HL_TAKES_AUTH && hl_is_among(name, length, "auth ")) {
		mask_after_auth(scan, end);
	} else if (starts_word && announces_secret(scan, name, end)) {
		mask_next_word(scan, end, HL_SECRET_ALWAYS);
	}
}

static void look_at_word(struct secret_scan *scan, char *word)
{
	if (scan->is_source || (*word == '-' && !scan->programs))
		return;
	size_t length = strcspn(word, "\"';" BLANKS), flag_length = 0;
	if (*word != '-') {
		bool may_be_logon = scan->programs & HL_TAKES_LOGON;
		scan->programs = hl_secret_programs_after(scan->programs, word, length);
		if (may_be_logon) {
			size_t key = strcspn(word, "=");
			mask_in_logon(scan, word[key] && hl_is_among(word, key, "userid target ")
			                            ? word + key + 1
			                            : word);
		}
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

/* Tracks quotes and separators, for a byte outside any name. Returns whether a word may start after it. */
static bool pass(struct secret_scan *scan, char byte)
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
static char *mask_argument(struct secret_scan *scan, char *at)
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
	struct secret_scan scan = { .end = arguments + size };

	for (char *at = arguments; at < scan.end;) {
		at = mask_argument(&scan, at);
		scan.has_words = comes_before_script(scan.argument, at);
	}
	return (size_t)(scan.end - arguments);
}

void hl_mask_command(char *command)
{
	mask_argument(&(struct secret_scan){ .end = command + strlen(command) + 1, .has_words = true },
	              command);
}

/* As in getenv("DB_PASSWORD") and environ["DB_PASSWORD"]. */
static bool names_variable(const char *text, const char *end)
{
	return is_in(text[-2], "([") && text + strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == end &&
	       hl_secrecy_of_name(text, (size_t)(end - text));
}

/* A type, a prefix, a call or a tuple may stand between a name and its value, in any language. So each
 * literal is masked that comes after a secret's name, be that an identifier or a literal itself. */
static void mask_later_literals(struct secret_scan *scan, char *at)
{
	enum hl_secrecy secrecy = HL_SECRET_NEVER;

	while (*at) {
		char *text = at, *end = at;
		bool is_literal = is_quote(*at) || *at == '`';

		if (is_literal)
			end = end_of_quoted(++text, *at);
		else
			while (hl_is_letter(*end) || hl_is_digit(*end) || *end == '_')
				end++;
		if (end == at || (is_literal && !*end)) { /* punctuation, or an apostrophe */
			at++;
			continue;
		}
		if (is_literal && secrecy && !is_harmless(scan, text, end, secrecy) &&
		    !names_variable(text, end)) {
			hide(scan, text, end);
			end = text + strlen(STARS);
		} else if (secrecy != HL_SECRET_ALWAYS && end_of_name(text) >= end) {
			enum hl_secrecy own = hl_secrecy_of_name(text, (size_t)(end - text));
			secrecy = own ? own : secrecy;
		}
		at = end + is_literal;
	}
}

void hl_mask_source(char *line)
{
	struct secret_scan scan = { .end = line + strlen(line) + 1, .has_words = true, .is_source = true };

	mask_argument(&scan, line);
	mask_later_literals(&scan, line);
}
