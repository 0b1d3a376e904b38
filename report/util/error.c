#include "report/util/error.h"

#include <stdio.h>
#include <string.h>

void hl_error_set(struct hl_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
}

int hl_fail_errno(struct hl_error *error, const char *action, const char *path)
{
	int code = errno > 0 ? errno : EIO;

	return HL_FAIL(error, -code, "cannot %s %s: %s", action, path, strerror(code));
}
