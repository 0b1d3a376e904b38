#include "control/notices.h"

#include "base/say.h"
#include "base/settings.h"
#include "store/destination.h"

void hl_say_notice(void)
{
	const char *sentence = __atomic_exchange_n(&hl_notice, NULL, __ATOMIC_RELAXED);
	char line[200];
	struct hl_strbuf text = HL_TEXT(line);

	/* A build has thousands of descendants, which would all say the same. */
	if (!sentence || HL_SETTING(OUTPUT_VERBOSITY) < (hl_destination.is_root ? HL_NORMAL : HL_VERBOSE))
		return;
	hl_strbuf_add(&text, "heapline: ");
	if (!hl_destination.is_root)
		hl_strbuf_format(&text, "pid %d: ", hl_destination.self.pid);
	hl_strbuf_format(&text, "%s\n", sentence);
	hl_saved_fd_write(&hl_stderr, &text);
}
