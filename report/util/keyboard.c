#include "report/util/keyboard.h"

#include "report/util/memory.h"

#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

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
