#include "control/dump_messages.h"

#include "base/descriptors.h"
#include "base/settings.h"
#include "common/sys.h"
#include "control/messages.h"

static long detached_tid;

void hl_dump_messages_detach(void)
{
	HL_STORE(detached_tid, HL_SYS(SYS_gettid));
}

/* Only for the one line: a copy that stayed would keep a pipe open. */
static void write_to_borrowed(const struct hl_text *text)
{
	struct hl_outlet borrowed = { .fd = hl_descriptors_borrow(hl_stderr.fd), .file = hl_stderr.file };

	hl_outlet_write(&borrowed, text);
	hl_sys_close(borrowed.fd);
}

void hl_dump_say(const char *format, ...)
{
	static char line[PATH_MAX + 256];
	struct hl_text text = hl_text_in(line, sizeof line - 1);
	va_list arguments;

	if (HL_SETTING(OUTPUT_VERBOSITY) == HL_SILENT)
		return;
	va_start(arguments, format);
	hl_text_vformat(&text, format, arguments);
	va_end(arguments);
	for (char *at = line; *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			*at = '?';
	line[text.length++] = '\n';
	if (HL_LOAD(detached_tid) == HL_SYS(SYS_gettid))
		write_to_borrowed(&text);
	else
		hl_outlet_write(&hl_stderr, &text);
}
