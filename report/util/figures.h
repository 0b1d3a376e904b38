/* figures.h: numbers for people. A result lives to the end of the statement: hl_size(n).text is an argument
 * for printf. */
#ifndef HL_UTIL_FIGURES_H
#define HL_UTIL_FIGURES_H

#include <stdint.h>

struct hl_figure {
	char text[64];
};

struct hl_figure hl_size(int64_t bytes);           /* "288.3 MiB"; "?" if negative, which means unknown */
struct hl_figure hl_count(int64_t count);          /* "1,234,567" */
struct hl_figure hl_seconds(uint64_t nanoseconds); /* "0.412" */
struct hl_figure hl_share(int64_t part, int64_t whole); /* "12.5%"; "?" unless whole > 0 */
struct hl_figure hl_size_change(int64_t bytes);         /* "+1.0 KiB", "-24 B", "0 B" */
struct hl_figure hl_count_change(int64_t count);
struct hl_figure hl_size_rate(double bytes_per_second); /* "+1.0 KiB/s", "+0.25 B/s" */

/* Local time by strftime's `format`. Empty for the time 0, which means unknown. */
__attribute__((format(strftime, 2, 0))) struct hl_figure hl_date(uint64_t unix_ns, const char *format);
struct hl_figure hl_counted(int64_t count, const char *noun); /* "1 block", "1,234 processes" */
/* For figures with a few words of the program's own. What does not fit is cut off. */
__attribute__((format(printf, 1, 2))) struct hl_figure hl_phrase(const char *format, ...);

static inline const char *hl_plural(int64_t count)
{
	return count == 1 || count == -1 ? "" : "s";
}

/* Saturates at +-INT64_MAX, since files may hold any number. */
static inline int64_t hl_sum(int64_t a, int64_t b)
{
	int64_t sum;

	if (__builtin_add_overflow(a, b, &sum) || sum == INT64_MIN)
		return b < 0 ? -INT64_MAX : INT64_MAX;
	return sum;
}

#endif
