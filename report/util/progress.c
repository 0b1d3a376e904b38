#include "report/util/progress.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DRAW_MS = 500, REDRAW_MS = 100, MAX_LINE = 80 };

#define NEVER INT64_MAX

static int64_t next_draw_ms; /* 0 before the first call */
static int drawn_width;

static int64_t now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool is_due(void)
{
	if (!next_draw_ms)
		next_draw_ms = isatty(STDERR_FILENO) ? now_ms() + FIRST_DRAW_MS : NEVER;
	if (next_draw_ms == NEVER || now_ms() < next_draw_ms)
		return false;
	next_draw_ms = now_ms() + REDRAW_MS;
	return true;
}

/* A line that wraps cannot be erased from its start. */
static int room_on_line(void)
{
	struct winsize size;
	bool narrow =
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_col < MAX_LINE;
	return (narrow ? size.ws_col : MAX_LINE) - 1;
}

void hl_progress(const char *what, size_t done, size_t total)
{
	if (!is_due())
		return;
	char line[MAX_LINE];
	if (total)
		snprintf(line, sizeof line, "%s: %.0f%%", what, 100.0 * (double)done / (double)total);
	else
		snprintf(line, sizeof line, "%s: %zu", what, done);
	/* Pads with spaces to erase the old line, since a dumb terminal has no escape for that. */
	int written = fprintf(stderr, "\r%-*.*s", drawn_width, room_on_line(), line);
	drawn_width = written > 0 ? written - 1 : 0;
}

void hl_progress_end(void)
{
	if (drawn_width)
		fprintf(stderr, "\r%*s\r", drawn_width, "");
	drawn_width = 0;
}

void hl_progress_disable(void)
{
	hl_progress_end();
	next_draw_ms = NEVER;
}
