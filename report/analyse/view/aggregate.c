#include "report/analyse/view/aggregate.h"

#include "report/util/escape.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>
#include <time.h>

/* MOST_STEPS and MOST_HEAP_KIB bound one match. MOST_SECONDS bounds the processor time of all matches. */
enum { MOST_STEPS = 1000000, MOST_HEAP_KIB = 64 << 10, MOST_SECONDS = 5, MAX_QUOTED = 60 };

/* Python's \Z is PCRE2's \z, and PCRE2 before 10.43 takes {,N} for plain text. To be freed. */
static char *translate(const char *pattern)
{
	char *translated = hl_alloc(2 * strlen(pattern) + 1, 1), *end = translated;
	const char *members = NULL; /* of the character class that is open */

	for (const char *at = pattern; *at; at++) {
		*end++ = *at;
		if (*at == '\\' && at[1]) {
			at++;
			*end++ = (char)(*at == 'Z' ? 'z' : *at);
		} else if (*at == '[' && !members) {
			members = at + 1 + (at[1] == '^');
		} else if (*at == ']' && members && at > members) {
			members = NULL;
		} else if (*at == '{' && !members && at[1] == ',' &&
		           at[2 + strspn(at + 2, "0123456789")] == '}') {
			*end++ = '0';
		}
	}
	return translated;
}

int hl_aggregation_add(struct hl_aggregation *aggregation, const char *pattern, const char *origin,
                       struct hl_error *error)
{
	if (aggregation->rules.count == HL_AGGREGATION_LIMIT)
		return HL_FAIL(error, -E2BIG, "%s: there are more than %d rules, which is the limit", origin,
		               HL_AGGREGATION_LIMIT);
	char *translated = translate(pattern);
	int fault;
	PCRE2_SIZE offset;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
	                                 PCRE2_ANCHORED | PCRE2_UTF | PCRE2_UCP | PCRE2_ALT_BSUX |
	                                         PCRE2_NEVER_BACKSLASH_C,
	                                 &fault, &offset, NULL);
	free(translated);
	if (!code) {
		PCRE2_UCHAR cause[256];
		pcre2_get_error_message(fault, cause, sizeof cause);
		return HL_FAIL(error, -EINVAL, "%s: \"%.*s%s\" is not a regular expression: %s", origin,
		               MAX_QUOTED, pattern, strlen(pattern) > MAX_QUOTED ? "..." : "", cause);
	}
	HL_PUSH(aggregation->rules, { hl_copy(pattern), code });
	return 0;
}

void hl_aggregation_free(struct hl_aggregation *aggregation)
{
	for (size_t i = 0; i < aggregation->rules.count; i++) {
		pcre2_code_free(aggregation->rules.items[i].code);
		free(aggregation->rules.items[i].pattern);
	}
	free(aggregation->rules.items);
	hl_string_list_free(&aggregation->warnings);
}

struct matcher {
	pcre2_match_data *data;
	pcre2_match_context *context;
	clock_t deadline;
};

/* Returns how many threads match, or -1 at a limit. The kernel may cut a name within a character, so names
 * are matched as they are shown. */
static long find_matches(const struct matcher *matcher, const struct hl_thread_rule *rule,
                         const struct hl_threading *threading, bool *matches)
{
	long count = 0;

	for (size_t i = 0; i < threading->threads.count; i++) {
		if (!threading->threads.items[i].name)
			continue;
		char *name = hl_escape_invalid(threading->threads.items[i].name);
		int result = pcre2_match(rule->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0,
		                         matcher->data, matcher->context);
		free(name);
		if (result < PCRE2_ERROR_NOMATCH || clock() > matcher->deadline)
			return -1;
		count += matches[i] = result >= 0;
	}
	return count;
}

/* To be freed. */
static char *join_names(const struct hl_threading *threading, const bool *matches)
{
	size_t size = 1;

	for (size_t i = 0; i < threading->threads.count; i++)
		size += matches[i] ? strlen(threading->threads.items[i].name) + 1 : 0;
	char *joined = hl_alloc(size, 1), *end = joined;
	for (size_t i = 0; i < threading->threads.count; i++)
		if (matches[i])
			end = stpcpy(stpcpy(end, threading->threads.items[i].name), ",");
	end[-1] = '\0';
	return joined;
}

/* The threads that match become one, at the position of the first of them. */
static struct hl_threading *merged(const struct hl_threading *threading, const bool *matches,
                                   const char *pattern, size_t number)
{
	struct hl_threading *result = hl_threading_new();
	uint32_t *targets = hl_alloc(threading->threads.count, sizeof *targets);
	char *joined = join_names(threading, matches);
	const struct hl_thread_group group = { .name = joined, .pattern = pattern, .rule = number };
	const uint32_t *first = NULL;

	for (size_t i = 0; i < threading->threads.count; i++) {
		const struct hl_thread_group *thread = &threading->threads.items[i];
		targets[i] = matches[i] && first
		                     ? *first
		                     : hl_threading_add_like(result, matches[i] ? &group : thread);
		first = matches[i] ? &targets[i] : first;
	}
	hl_threading_add(result, threading, (struct hl_threading_join){ .targets = targets });
	free(joined);
	free(targets);
	return result;
}

void hl_aggregate(const struct hl_aggregation *aggregation, struct hl_threading **threading,
                  struct hl_string_list *notes)
{
	if (!aggregation->rules.count)
		return;
	struct matcher matcher = { pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL),
		                   clock() + MOST_SECONDS * CLOCKS_PER_SEC };
	long count = 0;

	if (!matcher.data || !matcher.context)
		hl_out_of_memory();
	pcre2_set_match_limit(matcher.context, MOST_STEPS);
	pcre2_set_heap_limit(matcher.context, MOST_HEAP_KIB);
	for (size_t number = 0; count >= 0 && number < aggregation->rules.count; number++) {
		const struct hl_thread_rule *rule = &aggregation->rules.items[number];
		struct hl_threading *before = *threading;
		bool *matches = hl_alloc(before->threads.count, sizeof *matches);
		count = find_matches(&matcher, rule, before, matches);
		if (count < 0)
			hl_string_list_add(
				notes,
				"Matching \"%.*s\" takes too long, so that rule and later ones merge no "
				"threads.",
				MAX_QUOTED, rule->pattern);
		if (count > 1) {
			*threading = merged(before, matches, rule->pattern, number);
			hl_threading_free(before);
		}
		free(matches);
	}
	pcre2_match_context_free(matcher.context);
	pcre2_match_data_free(matcher.data);
}
