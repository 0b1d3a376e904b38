#include "report/analyse/blame/startup.h"

#include "report/util/memory.h"
#include "report/util/path.h"

#include <string.h>

static bool is_in_any(const struct hl_frame *frame, const char *const *prefixes)
{
	for (; frame->module && *prefixes; prefixes++)
		if (hl_starts_with(hl_path_name(frame->module), *prefixes))
			return true;
	return false;
}

bool hl_frame_is_in_loader(const struct hl_frame *frame)
{
	static const char *const prefixes[] = { "ld-linux", "ld-2.", "ld64.so", "ld.so", NULL };

	return is_in_any(frame, prefixes);
}

bool hl_frame_is_in_libc(const struct hl_frame *frame)
{
	static const char *const prefixes[] = { "libc.so",    "libc-2.", "libdl.so",  "libdl-2.",
		                                "libpthread", "libnss_", "libresolv", NULL };

	return is_in_any(frame, prefixes);
}

bool hl_frame_may_be_startup(const struct hl_frame *frame)
{
	const char *function =
		frame->function && frame->priority == HL_PRIORITY_NATIVE ? frame->function : "";

	return hl_frame_is_in_libc(frame) || hl_frame_is_in_loader(frame) ||
	       strcmp(function, "_start") == 0 || strcmp(function, "__libc_csu_init") == 0;
}
