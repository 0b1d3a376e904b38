#include "report/symbols/demangle.h"

#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/patterns.h"

#include <ctype.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *hl_demangle(const char *symbol)
{
	char *base = hl_symbol_base(symbol);
	int options = DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO;

#ifdef DMGL_NO_RECURSE_LIMIT
	/* libiberty gives up at 1024 bytes, which templates pass easily. This many still fit on the stack. */
	if (hl_starts_with(base, "_Z") && strlen(base) <= 8192)
		options |= DMGL_NO_RECURSE_LIMIT;
#endif
	char *name = hl_starts_with(base, "_Z") || hl_starts_with(base, "_R") ? cplus_demangle(base, options)
	                                                                      : NULL;
	free(base);
	return name;
}

/* clang-format off */
/* Only whole words count, since Clang calls a function's static variable FUNCTION.NAME. */
static const char *const clone_suffixes[] = {
	".cold", ".cold.*", ".part.*", ".isra.*", ".constprop.*", ".llvm.*", ".lto_priv.*", ".localalias",
	".localalias.*", ".__uniq.*", NULL,
};
/* GCC and Clang split a coroutine into several functions. */
static const char *const coroutine_suffixes[] = {
	".actor", ".actor.*", ".resume", ".resume.*", ".destroy", ".destroy.*", ".cleanup", ".cleanup.*", NULL,
};
/* clang-format on */

/* GCC gives each part of a coroutine one parameter of the type SYMBOL.Frame, which is mangled with its length
 * first. Cuts such a part's symbol down to SYMBOL, that of the coroutine itself. */
static void unwrap_coroutine(char *symbol)
{
	const size_t suffix = strlen(".Frame");
	char *frame = strstr(symbol, ".Frame");

	for (char *at = symbol, *start; frame && at < frame; at++) {
		if (isdigit((unsigned char)*at) &&
		    strtoul(at, &start, 10) == (size_t)(frame - start) + suffix) {
			*frame = '\0';
			memmove(symbol, start, strlen(start) + 1);
			return;
		}
	}
}

char *hl_symbol_base(const char *symbol)
{
	char *base = hl_format("%.*s", (int)strcspn(symbol, "@"), symbol);
	bool is_mangled = hl_starts_with(base, "_Z");

	if (is_mangled)
		unwrap_coroutine(base);
	for (char *dot = base; (dot = strchr(dot, '.')); dot++) {
		if (dot == base || dot[-1] == '.') /* Rust writes ".." for "::" */
			continue;
		if (hl_matches_any(clone_suffixes, dot) ||
		    (is_mangled && hl_matches_any(coroutine_suffixes, dot))) {
			*dot = '\0';
			break;
		}
	}
	return base;
}

/* `at` is an opening bracket. Returns what follows its partner, or NULL. */
static const char *after_brackets(const char *at)
{
	int round = 0, angle = 0;

	do {
		if (!*at)
			return NULL;
		round += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (!round) /* within parentheses they may be comparisons */
			angle += (*at == '<') - (*at == '>' && at[-1] != '-');
		at++;
	} while (round || angle);
	return at;
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* The length of an operator's whole name at `at`, such as "operator<<" or "operator new[]", or 0. */
static size_t operator_length(const char *function, const char *at)
{
	const size_t keyword = strlen("operator");

	if (!hl_starts_with(at, "operator") || (at > function && is_word_character(at[-1])) ||
	    is_word_character(at[keyword]))
		return 0;
	at += keyword;
	if (hl_starts_with(at, "()") || hl_starts_with(at, "[]"))
		return keyword + 2;
	if (*at == ' ')
		return keyword + strcspn(at, "(<");
	if (*at != '<' && !hl_starts_with(at, "->")) /* a '<' that follows opens template arguments */
		return keyword + strspn(at, "+-*/%^&|~!=>,");
	return keyword + strspn(at, "<=>-*");
}

/* The length of text at `at` that a short name leaves out, or 0. */
static size_t noise_length(const char *function, const char *at)
{
	static const char *const anywhere[] = { "(anonymous namespace)::", "[abi:cxx11]" };
	static const char *const after_parameters[] = { " const &&", " const &", " const",
		                                        " volatile", " &&",      " &" };

	for (size_t i = 0; i < HL_COUNT_OF(anywhere); i++)
		if (hl_starts_with(at, anywhere[i]))
			return strlen(anywhere[i]);
	for (size_t i = 0; at > function && at[-1] == ')' && i < HL_COUNT_OF(after_parameters); i++)
		if (hl_starts_with(at, after_parameters[i]))
			return strlen(after_parameters[i]);
	if (hl_starts_with(at, " [clone ") && strchr(at, ']'))
		return strcspn(at, "]") + 1;
	return hl_starts_with(at, " <"); /* as in "operator<< <int>" */
}

/* For "<Type<T> as Trait>::method" and "{closure#0} in load", whose spaces and outer brackets must stay. */
static char *short_rust_name(const char *function)
{
	char *name = hl_copy(function), *end = name;

	for (const char *at = function; *at;) {
		bool has_arguments =
			*at == '<' && at > function && (is_word_character(at[-1]) || strchr(":}", at[-1]));
		const char *after = has_arguments ? after_brackets(at) : NULL;
		if (has_arguments && !after)
			return memcpy(name, function, strlen(function) + 1);
		end = after ? mempcpy(end, "<>", 2) : mempcpy(end, at, 1);
		at = after ? after : at + 1;
	}
	*end = '\0';
	return name;
}

char *hl_short_name(const char *function)
{
	if (*function == '<' || *function == '{')
		return short_rust_name(function);

	char *name = hl_copy(function), *end = name;
	const char *at = function;

	while (at && *at) {
		if (*at == ':' || (*at != 'o' && is_word_character(*at))) { /* a fast path for plain text */
			*end++ = *at++;
			continue;
		}
		size_t length = operator_length(function, at), noise = noise_length(function, at);
		if (length) {
			end = mempcpy(end, at, length);
			at += length;
		} else if (noise) {
			at += noise;
		} else if (*at == '<' || *at == '(') {
			bool angle = *at == '<';
			at = after_brackets(at);
			if (at && angle)
				end = mempcpy(end, "<>", 2);
		} else if (*at == ' ' && !hl_starts_with(at, " type#")) { /* so far it was the return type */
			end = name;
			at++;
		} else {
			*end++ = *at++;
		}
	}
	if (at && end > name)
		*end = '\0';
	else
		memcpy(name, function, strlen(function) + 1);
	return name;
}

const char *hl_cxx_parameters(const char *function)
{
	const char *at = strrchr(function, ')');
	int depth = 0;

	if (!at || strpbrk(at, ":>")) /* only qualifiers follow a parameter list */
		return NULL;
	for (; at > function; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			return at;
	}
	return NULL;
}
