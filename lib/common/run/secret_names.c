/* The tables hold arrays and no pointers, which the loader would have to relocate in every process. */
#include "common/run/secret_names.h"

#include "common/options/units.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Only the end of a name counts, so --password-file and --tokenizer hold no secret. */
static const struct suffix {
	char letters[15];
	uint8_t length, secrecy;
	bool is_own_word; /* DB_PASS and dbPass, but not bypass */
} suffixes[] = {
#define SUFFIX(letters, secrecy, is_own_word) \
	{ \
		letters, sizeof(letters) - 1, HL_SECRET_##secrecy, is_own_word \
	}
	SUFFIX("password", ALWAYS, false),        SUFFIX("passwd", ALWAYS, false),
	SUFFIX("passphrase", ALWAYS, false),      SUFFIX("requirepass", ALWAYS, false),
	SUFFIX("storepass", ALWAYS, false),       SUFFIX("keypass", ALWAYS, false),
	SUFFIX("sshpass", ALWAYS, false),         SUFFIX("pgpass", UNLESS_PATH, false),
	SUFFIX("dbpass", ALWAYS, false),          SUFFIX("pass", UNLESS_PATH, true),
	SUFFIX("pwd", UNLESS_PATH, true),         SUFFIX("pw", UNLESS_PATH, true),
	SUFFIX("secret", ALWAYS, false),          SUFFIX("token", ALWAYS, false),
	SUFFIX("bearer", ALWAYS, false),          SUFFIX("apikey", ALWAYS, false),
	SUFFIX("secretkey", ALWAYS, false),       SUFFIX("secretkeybase", ALWAYS, false),
	SUFFIX("accesskey", ALWAYS, false),       SUFFIX("accountkey", ALWAYS, false),
	SUFFIX("authkey", ALWAYS, false),         SUFFIX("masterkey", UNLESS_PATH, false),
	SUFFIX("privatekey", UNLESS_PATH, false), SUFFIX("encryptionkey", UNLESS_PATH, false),
	SUFFIX("signingkey", UNLESS_PATH, false), SUFFIX("licensekey", UNLESS_PATH, false),
	SUFFIX("credential", UNLESS_PATH, false), SUFFIX("credentials", UNLESS_PATH, false),
	SUFFIX("authorization", ALWAYS, false),   SUFFIX("cookie", UNLESS_PATH, true),
	SUFFIX("amzsignature", ALWAYS, false),    SUFFIX("masterauth", ALWAYS, false),
	SUFFIX("cliauth", ALWAYS, false),         SUFFIX("auth", AFTER_COLON, true),
	SUFFIX("creds", AFTER_COLON, true),
#undef SUFFIX
};

static const struct token_shape {
	char prefix[12];
	uint8_t least_length;
} shapes[] = {
	{ "ghp_", 30 },     { "gho_", 30 },        { "ghu_", 30 },     { "ghs_", 30 },     { "ghr_", 30 },
	{ "glpat-", 26 },   { "github_pat_", 40 }, { "xoxb-", 24 },    { "xoxp-", 24 },    { "xapp-", 24 },
	{ "sk-", 32 },      { "sk_live_", 24 },    { "sk_test_", 24 }, { "rk_live_", 24 }, { "AKIA", 20 },
	{ "ASIA", 20 },     { "AIza", 39 },        { "ya29.", 40 },    { "hf_", 34 },      { "npm_", 40 },
	{ "pypi-AgE", 50 }, { "dckr_pat_", 30 },   { "hvs.", 28 },     { "eyJ", 30 },
};

enum { SSHPASS }; /* the index of its row below */

static const struct secret_flag {
	char name[12]; /* a star at its end stands for any rest without a dot */
	char flag[14];
	uint8_t secrecy;
} programs_with_flags[] = {
	[SSHPASS] = { "sshpass", "-p", HL_SECRET_ALWAYS },
	{ "mysql*", "-p", HL_SECRET_IF_ATTACHED },
	{ "mariadb*", "-p", HL_SECRET_IF_ATTACHED },
	{ "7z*", "-p", HL_SECRET_IF_ATTACHED },
	{ "redis-*", "-a", HL_SECRET_ALWAYS },
	{ "valkey-*", "-a", HL_SECRET_ALWAYS },
	{ "mongo*", "-p", HL_SECRET_ALWAYS },
	{ "login", "-p", HL_SECRET_ALWAYS }, /* of docker, podman, helm, oc or az */
	{ "ldap*", "-w", HL_SECRET_ALWAYS },
	{ "zip", "-P", HL_SECRET_ALWAYS },
	{ "unzip", "-P", HL_SECRET_ALWAYS },
	{ "ipmitool", "-P", HL_SECRET_ALWAYS },
	{ "sqlcmd", "-P", HL_SECRET_ALWAYS },
	{ "mosquitto_*", "-P", HL_SECRET_ALWAYS },
	{ "curl", "-u", HL_SECRET_AFTER_COLON },
	{ "curl", "-U", HL_SECRET_AFTER_COLON },
	{ "curl", "--user", HL_SECRET_AFTER_COLON },
	{ "curl", "--proxy-user", HL_SECRET_AFTER_COLON },
	{ "curl", "-b", HL_SECRET_AFTER_EQUALS },
	{ "etcdctl", "--user", HL_SECRET_AFTER_COLON },
	{ "smb*", "-U", HL_SECRET_AFTER_PERCENT },
	{ "smb*", "--user", HL_SECRET_AFTER_PERCENT },
	{ "rpcclient", "-U", HL_SECRET_AFTER_PERCENT },
	{ "rpcclient", "--user", HL_SECRET_AFTER_PERCENT },
};
_Static_assert(1 << COUNT_OF(programs_with_flags) <= HL_TAKES_AUTH, "each row needs a bit");

static bool is_separator(char byte)
{
	return byte == '-' || byte == '_' || byte == '.';
}

bool hl_is_among(const char *text, size_t length, const char *list)
{
	for (; *list; list = strchr(list, ' ') + 1) {
		size_t same = 0;
		while (same < length && list[same] != ' ' && list[same] == hl_lower(text[same]))
			same++;
		if (same == length && list[same] == ' ')
			return true;
	}
	return false;
}

/* Where the suffix starts in the name, ignoring separators. NULL if the name ends otherwise. */
static const char *find_suffix(const char *name, const char *end, const struct suffix *suffix)
{
	for (size_t left = suffix->length; left; left--) {
		while (end > name && is_separator(end[-1]))
			end--;
		if (end == name || hl_lower(*--end) != suffix->letters[left - 1])
			return NULL;
	}
	bool starts_word = end == name || is_separator(end[-1]) ||
	                   (hl_is_upper(*end) && !hl_is_upper(end[-1])) ||
	                   (end == name + 2 && hl_starts_with(name, "-D"));
	return starts_word || !suffix->is_own_word ? end : NULL;
}

/* Language models and parsers have tokens too: --max-token and eos_token hold no secret. */
static bool is_token_of_text(const char *name, const char *token)
{
	const char *end = token - (token > name && is_separator(token[-1])), *start = end;

	while (start > name && !is_separator(start[-1]))
		start--;
	return hl_is_among(start, (size_t)(end - start),
	                   "max min num per bos eos pad unk sep cls mask stop start end first last special ");
}

enum hl_secrecy hl_secrecy_of_name(const char *name, size_t length)
{
	while (length && hl_is_digit(name[length - 1])) /* PASSWORD2 */
		length--;
	if (!length)
		return HL_SECRET_NEVER;
	char last = hl_lower(name[length - 1]);

	for (const struct suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
		const char *start = suffix->letters[suffix->length - 1] == last
		                            ? find_suffix(name, name + length, suffix)
		                            : NULL;
		if (start)
			return strcmp(suffix->letters, "token") == 0 && is_token_of_text(name, start)
			               ? HL_SECRET_NEVER
			               : suffix->secrecy;
	}
	return HL_SECRET_NEVER;
}

bool hl_is_switch(const char *option)
{
	option += strspn(option, "-");
	return hl_is_among(option, strcspn(option, "-_"),
	                   "no skip ask prompt use with without enable disable show print allow ");
}

/* File names have such prefixes too, but seldom a long run of letters and digits that is not all lower
 * case. */
static bool looks_random(const char *text, size_t length)
{
	size_t run = 0, unusual = 0;

	for (size_t i = 0; i < length && (run < 10 || unusual < 2); i++) {
		bool goes_on = hl_is_letter(text[i]) || hl_is_digit(text[i]);
		run = goes_on ? run + 1 : 0;
		unusual = goes_on ? unusual + (hl_is_upper(text[i]) || hl_is_digit(text[i])) : 0;
	}
	return run >= 10 && unusual >= 2;
}

bool hl_is_token(const char *text, size_t length)
{
	enum { SHORTEST = 20 };

	for (size_t i = 0; length >= SHORTEST && i < COUNT_OF(shapes); i++)
		if (*text == *shapes[i].prefix && length >= shapes[i].least_length &&
		    hl_starts_with(text, shapes[i].prefix))
			return looks_random(text, length);
	return false;
}

bool hl_is_token_as_user(const char *user, size_t length)
{
	enum { SHORTEST = 16 };

	/* A person's name has its digits at the end. */
	for (size_t i = 1; length >= SHORTEST && i < length; i++)
		if (hl_is_digit(user[i - 1]) && hl_is_letter(user[i]))
			return looks_random(user, length);
	return false;
}

static bool is_named(const char *pattern, const char *name, size_t length)
{
	size_t same = 0;

	while (same < length && pattern[same] == name[same])
		same++;
	return pattern[same] == '*' ? !memchr(name, '.', length) : same == length && !pattern[same];
}

uint32_t hl_secret_programs_after(uint32_t programs, const char *word, size_t length)
{
	const char *slash = memrchr(word, '/', length), *name = slash ? slash + 1 : word;

	length -= (size_t)(name - word);
	/* What sshpass runs has a -p of its own. */
	if (programs & 1U << SSHPASS && hl_is_among(name, length, "ssh scp sftp rsync ssh-copy-id "))
		programs &= ~(1U << SSHPASS);
	for (size_t i = 0; i < COUNT_OF(programs_with_flags); i++)
		if (*name == *programs_with_flags[i].name &&
		    is_named(programs_with_flags[i].name, name, length))
			programs |= 1U << i;
	/* After another command, "auth" is a key. After @script come the script's arguments. */
	if (programs & HL_TAKES_AUTH &&
	    hl_is_among(name, length,
	                "get set del exists expire hget hset hdel lpush rpush sadd zadd publish "))
		programs &= ~(uint32_t)HL_TAKES_AUTH;
	if (*word == '@')
		programs &= ~(uint32_t)HL_TAKES_LOGON;
	if (hl_is_among(name, length, "redis-cli valkey-cli "))
		programs |= HL_TAKES_AUTH;
	if (hl_is_among(name, length, "sqlplus sqlldr expdp impdp rman "))
		programs |= HL_TAKES_LOGON;
	return programs;
}

/* As in `curl -sSu user:password`. */
static bool ends_cluster(const char *word, size_t length, const char *flag)
{
	for (size_t i = 1; i < length; i++)
		if (!hl_is_letter(word[i]))
			return false;
	return word[length - 1] == flag[1];
}

enum hl_secrecy hl_secrecy_of_flag(uint32_t programs, const char *word, size_t length, size_t *flag_length)
{
	/* For a compiler or find, "mysql" was the name of a file. */
	if (!programs ||
	    hl_is_among(word, length, "-pthread -pipe -pie -pg -pedantic -print -print0 -prune -path -perm "))
		return HL_SECRET_NEVER;
	for (size_t i = 0; i < COUNT_OF(programs_with_flags); i++) {
		const struct secret_flag *program = &programs_with_flags[i];
		bool is_short = program->flag[1] != '-';
		if (!(programs & 1U << i))
			continue;
		*flag_length = strlen(program->flag);
		if (hl_starts_with(word, program->flag) &&
		    (is_short || length == *flag_length || word[*flag_length] == '='))
			return program->secrecy;
		*flag_length = length;
		if (is_short && strcmp(program->name, "curl") == 0 &&
		    ends_cluster(word, length, program->flag))
			return program->secrecy;
	}
	return HL_SECRET_NEVER;
}
