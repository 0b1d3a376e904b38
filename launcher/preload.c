#include "launcher/preload.h"

#include "launcher/library.h"
#include "launcher/message.h"
#include "launcher/settings.h"

#include <stdlib.h>
#include <string.h>

#define ANY_LINK_ORDER "verify_asan_link_order=0"

/* The program may start one with AddressSanitizer, which would refuse to run behind another library. */
static void let_asan_come_second(void)
{
	const char *given = getenv("ASAN_OPTIONS");

	if (given && strstr(given, ANY_LINK_ORDER))
		return;
	char *options = hl_format(ANY_LINK_ORDER "%s%s", given ? ":" : "", given ? given : "");
	hl_variable_set("ASAN_OPTIONS", options);
	free(options);
}

void hl_preload_set(const char *library)
{
	const char *given = getenv("LD_PRELOAD");
	char *others = hl_format("%s", given ? given : "");
	char *list = hl_format("%s", library ? library : "");

	for (char *rest = others; rest;) {
		const char *entry = strsep(&rest, " :");
		if (!*entry || strcmp(basename(entry), HL_LIBRARY_NAME) == 0)
			continue;
		char *longer = hl_format("%s%s%s", list, *list ? ":" : "", entry);
		free(list);
		list = longer;
	}
	hl_variable_set("LD_PRELOAD", *list ? list : NULL);
	free(list);
	free(others);
	if (library)
		let_asan_come_second();
}
