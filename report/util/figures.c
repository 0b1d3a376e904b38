#include "report/util/figures.h"

#include "common/options/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

struct hl_figure hl_phrase(const char *format, ...)
{
	struct hl_figure figure;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(figure.text, sizeof figure.text, format, arguments);
	va_end(arguments);
	return figure;
}

struct hl_figure hl_size(int64_t bytes)
{
	struct hl_figure figure;
	struct hl_strbuf text = HL_TEXT(figure.text);

	if (bytes < 0)
		hl_strbuf_add(&text, "?");
	else
		hl_strbuf_add_size(&text, (uint64_t)bytes);
	return figure;
}

struct hl_figure hl_count(int64_t count)
{
	struct hl_figure figure;
	struct hl_strbuf text = HL_TEXT(figure.text);
	char digits[24];
	int length = snprintf(digits, sizeof digits, "%" PRId64, count);

	for (int i = 0; i < length; i++) {
		if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
			hl_strbuf_add(&text, ",");
		hl_strbuf_add_bytes(&text, &digits[i], 1);
	}
	return figure;
}

struct hl_figure hl_counted(int64_t count, const char *noun)
{
	bool needs_e = *hl_plural(count) && noun[strlen(noun) - 1] == 's';

	return hl_phrase("%s %s%s", hl_count(count).text, noun, needs_e ? "es" : hl_plural(count));
}

static struct hl_figure with_sign(int64_t value, struct hl_figure magnitude)
{
	return value ? hl_phrase("%c%s", value < 0 ? '-' : '+', magnitude.text) : magnitude;
}

struct hl_figure hl_size_change(int64_t bytes)
{
	return with_sign(bytes, hl_size(imaxabs(bytes)));
}

struct hl_figure hl_count_change(int64_t count)
{
	return with_sign(count, hl_count(imaxabs(count)));
}

struct hl_figure hl_seconds(uint64_t nanoseconds)
{
	struct hl_figure figure;
	struct hl_strbuf text = HL_TEXT(figure.text);

	hl_strbuf_add_seconds(&text, nanoseconds);
	return figure;
}

struct hl_figure hl_date(uint64_t unix_ns, const char *format)
{
	time_t seconds = (time_t)(unix_ns / 1000000000);
	struct hl_figure figure;
	struct tm parts;

	if (!seconds || !localtime_r(&seconds, &parts) ||
	    !strftime(figure.text, sizeof figure.text, format, &parts))
		*figure.text = '\0';
	return figure;
}

struct hl_figure hl_share(int64_t part, int64_t whole)
{
	return whole > 0 ? hl_phrase("%.1f%%", 100.0 * (double)part / (double)whole) : hl_phrase("?");
}

struct hl_figure hl_size_rate(double bytes_per_second)
{
	double rate = MAX(MIN(bytes_per_second, 1e18), -1e18);

	return rate > -10 && rate < 10 ? hl_phrase("%+.2g B/s", rate)
	                               : hl_phrase("%s/s", hl_size_change((int64_t)rate).text);
}
