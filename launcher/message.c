#include "launcher/message.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_MESSAGE = 2 * PATH_MAX };

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	static char message[MAX_MESSAGE], line[5 * MAX_MESSAGE];
	struct hl_strbuf text = HL_TEXT(line);

	vsnprintf(message, sizeof message, format, arguments);
	hl_strbuf_add(&text, "heapline: ");
	for (const unsigned char *at = (const unsigned char *)message; *at; at++) {
		bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* in UTF-8 */
		if (is_c1_control)
			hl_strbuf_format(&text, "\\xc2\\x%02x", *++at);
		else
			hl_strbuf_format(&text, hl_is_control(*at) ? "\\x%02x" : "%c", *at);
	}
	hl_strbuf_add(&text, "\n");
	hl_sys_write_all(STDERR_FILENO, line, text.length);
}

void hl_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void hl_die(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(status);
}

void hl_exit_after_printing(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		hl_die(HL_EXIT_FAILED, "cannot write to stdout: %s", strerror(errno));
	exit(0);
}

void *hl_allocated(void *pointer)
{
	if (!pointer)
		hl_die(HL_EXIT_FAILED, "out of memory");
	return pointer;
}

char *hl_format(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	int length = vasprintf(&string, format, arguments);
	va_end(arguments);
	return hl_allocated(length < 0 ? NULL : string);
}
