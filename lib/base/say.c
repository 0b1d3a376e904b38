#include "base/say.h"

#include "base/settings.h"

#include <limits.h>
#include <unistd.h>

struct hl_saved_fd hl_stderr = { .fd = STDERR_FILENO };
const char *hl_notice;

void hl_say(const char *format, ...)
{
	static HL_LARGE_BSS char line[PATH_MAX + 256];
	struct hl_strbuf text = hl_strbuf_in(line, sizeof line - 1);
	va_list arguments;

	if (HL_SETTING(OUTPUT_VERBOSITY) == HL_SILENT)
		return;
	va_start(arguments, format);
	hl_strbuf_vformat(&text, format, arguments);
	va_end(arguments);
	for (char *at = line; *at; at++)
		if (hl_is_control(*at))
			*at = '?';
	line[text.length++] = '\n';
	hl_saved_fd_write(&hl_stderr, &text);
}

void hl_say_needs_stacks(const char *key)
{
	hl_say("heapline: %s needs stacks, so it has no effect", key);
}
