#include "report/util/terminal.h"

#include "common/options/units.h"
#include "report/util/memory.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

enum { NARROWEST = 30, USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

/* 0 unless the user's locale is installed and is UTF-8. */
static locale_t utf8_locale(void)
{
	static locale_t locale;
	static bool asked;

	if (!asked) {
		asked = true;
		locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
		if (locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") != 0) {
			freelocale(locale);
			locale = (locale_t)0;
		}
	}
	return locale;
}

struct hl_terminal hl_terminal_of(FILE *stream)
{
	const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
	bool is_terminal = isatty(fileno(stream)),
	     has_escapes = is_terminal && !(kind && strcmp(kind, "dumb") == 0);
	struct winsize size = { 0 };
	uint64_t width;

	if (is_terminal)
		ioctl(fileno(stream), TIOCGWINSZ, &size);
	if (!columns || !hl_parse_count(columns, &width) || !width)
		width = !is_terminal ? SIZE_MAX : size.ws_col ? size.ws_col : USUAL_WIDTH;
	return (struct hl_terminal){
		.width = MAX(width, (size_t)NARROWEST),
		.height = !has_escapes  ? 0
		          : size.ws_row ? size.ws_row
		                        : USUAL_HEIGHT,
		.colour = has_escapes && !(no_colour && *no_colour),
		.utf8 = utf8_locale(),
	};
}

/* Returns the length in bytes of the character at `text`, and gives its width. */
static size_t measure(const char *text, size_t *columns)
{
	size_t length = 1;
	wchar_t character;

	while ((text[length] & 0xc0) == 0x80)
		length++;
	*columns = 1;
	if (length > 1 && utf8_locale()) {
		locale_t before = uselocale(utf8_locale());
		if (mbrtowc(&character, text, length, &(mbstate_t){ 0 }) == length && wcwidth(character) >= 0)
			*columns = (size_t)wcwidth(character);
		uselocale(before);
	}
	return length;
}

size_t hl_terminal_fit(const char *text, size_t columns)
{
	const char *at = text;

	while (*at) {
		size_t own, length = measure(at, &own);
		if (own > columns)
			break;
		columns -= own;
		at += length;
	}
	return (size_t)(at - text);
}

size_t hl_terminal_columns(const char *text)
{
	size_t columns = 0;

	for (size_t own; *text; columns += own)
		text += measure(text, &own);
	return columns;
}

static const int leaving_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGTSTP };
static struct termios as_found;
static volatile sig_atomic_t is_open;

static bool is_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void take_terminal(void)
{
	struct termios keys = as_found;

	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	if (is_open && is_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

static void give_terminal_back(void)
{
	if (is_open && is_foreground())
		tcsetattr(STDIN_FILENO, TCSANOW, &as_found);
}

static void handle(int number, void (*handler)(int))
{
	sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART | SA_NODEFER },
	          NULL);
}

/* raise returns only for SIGTSTP, once the process is continued. */
static void on_leaving(int number)
{
	give_terminal_back();
	handle(number, SIG_DFL);
	raise(number);
	handle(number, on_leaving);
}

/* The handler also interrupts hl_keyboard_wait, so that the screen is redrawn. */
static void on_continue_or_resize(int number)
{
	(void)number;
	take_terminal();
}

bool hl_keyboard_open(void)
{
	is_open = is_foreground() && tcgetattr(STDIN_FILENO, &as_found) == 0;
	if (!is_open)
		return false;
	for (size_t i = 0; i < HL_COUNT_OF(leaving_signals); i++) {
		struct sigaction before;
		if (sigaction(leaving_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			handle(leaving_signals[i], on_leaving);
	}
	handle(SIGCONT, on_continue_or_resize);
	handle(SIGWINCH, on_continue_or_resize);
	atexit(hl_keyboard_close);
	take_terminal();
	return true;
}

void hl_keyboard_close(void)
{
	give_terminal_back();
	is_open = false;
}

int hl_keyboard_wait(uint64_t nanoseconds)
{
	struct timespec pause = { (time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000) };
	struct pollfd input = { is_open && is_foreground() ? STDIN_FILENO : -1, POLLIN, 0 };
	unsigned char key = 0;

	if (ppoll(&input, 1, &pause, NULL) > 0 && read(STDIN_FILENO, &key, 1) != 1)
		hl_keyboard_close();
	return key;
}
