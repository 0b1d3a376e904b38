#include "report/util/figures.h"

#include "common/options/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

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

static struct hl_figure with_sign(int64_t value, struct hl_figure magnitude)
{
	struct hl_figure figure;

	snprintf(figure.text, sizeof figure.text, "%s%.30s",
	         value < 0 ? "-"
	         : value   ? "+"
	                   : "",
	         magnitude.text);
	return figure;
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

struct hl_figure hl_share(int64_t part, int64_t whole)
{
	struct hl_figure figure = { "?" };

	if (whole > 0)
		snprintf(figure.text, sizeof figure.text, "%.1f%%", 100.0 * (double)part / (double)whole);
	return figure;
}

struct hl_figure hl_size_rate(double bytes_per_second)
{
	double rate = MAX(MIN(bytes_per_second, 1e18), -1e18);
	struct hl_figure figure;

	if (rate > -10 && rate < 10)
		snprintf(figure.text, sizeof figure.text, "%+.2g B/s", rate);
	else
		snprintf(figure.text, sizeof figure.text, "%.24s/s", hl_size_change((int64_t)rate).text);
	return figure;
}
