/* secret_names.h: the words by which secrets.c knows a secret. Names are given by their start and length. */
#ifndef HL_COMMON_RUN_SECRET_NAMES_H
#define HL_COMMON_RUN_SECRET_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is secret of the value that belongs to a name or flag. */
enum hl_secrecy {
	HL_SECRET_NEVER,
	HL_SECRET_ALWAYS,
	HL_SECRET_UNLESS_PATH,   /* the name also has harmless uses, with a path or a small number */
	HL_SECRET_AFTER_COLON,   /* user:password */
	HL_SECRET_AFTER_PERCENT, /* user%password */
	HL_SECRET_AFTER_EQUALS,  /* cookie=value, while a value without the sign names a file */
	HL_SECRET_IF_ATTACHED,   /* -pVALUE, while a lone -p makes the program ask */
};

/* For an option, variable, key or header, such as --db-password, PGPASSWORD or X-Api-Key. */
enum hl_secrecy hl_secrecy_of_name(const char *name, size_t length);

/* Whether an option is one like --no-password, which the next argument does not belong to. */
bool hl_is_switch(const char *option);

/* Whether the text has the shape of a well-known service's token. */
bool hl_is_token(const char *text, size_t length);

/* Whether the user of a URL is a token of any service, and no person's name. */
bool hl_is_token_as_user(const char *user, size_t length);

/* Some programs take a secret after a flag, such as -p, that is harmless elsewhere. `programs` has a bit for
 * each such program that the command has named so far. Returns that set after one more word. */
uint32_t hl_secret_programs_after(uint32_t programs, const char *word, size_t length);

/* Further bits of that set: a client of Redis may yet get the command AUTH, or one of Oracle's may yet get
 * user/password. */
enum { HL_TAKES_AUTH = 1 << 29, HL_TAKES_LOGON = 1 << 30 };

/* For a word that starts with a dash. Sets *flag_length, after which an attached value starts. */
enum hl_secrecy hl_secrecy_of_flag(uint32_t programs, const char *word, size_t length, size_t *flag_length);

/* Whether the text is one of the words of `list`, in any case. Each word there is followed by a blank. */
bool hl_is_among(const char *text, size_t length, const char *list);

static inline bool hl_is_upper(char byte)
{
	return byte >= 'A' && byte <= 'Z';
}

static inline bool hl_is_letter(char byte)
{
	return hl_is_upper((char)(byte & ~0x20));
}

static inline bool hl_is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

#endif
