#include "control/notices.h"

#include "base/settings.h"
#include "control/say.h"
#include "store/place.h"

void hl_say_notice(void)
{
	const char *sentence = __atomic_exchange_n(&hl_notice, NULL, __ATOMIC_RELAXED);
	char line[200];
	struct hl_text text = HL_TEXT(line);

	/* A build has thousands of descendants, which would all say the same. */
	if (!sentence || HL_SETTING(OUTPUT_VERBOSITY) < (hl_place.is_root ? HL_NORMAL : HL_VERBOSE))
		return;
	hl_text_add(&text, "heapline: ");
	if (!hl_place.is_root)
		hl_text_format(&text, "pid %d: ", hl_place.self.pid);
	hl_text_format(&text, "%s\n", sentence);
	hl_outlet_write(&hl_stderr, &text);
}
