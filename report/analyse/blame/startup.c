#include "report/analyse/blame/startup.h"

#include "common/sys/strbuf.h"
#include "report/symbols/patterns.h"

#include <string.h>

bool hl_frame_is_in_loader(const struct hl_frame *frame)
{
	static const char *const names[] = { "ld-linux*", "ld-2.*", "ld64.so*", "ld.so*", NULL };

	return frame->module && hl_matches_any(names, hl_path_name(frame->module));
}

bool hl_frame_is_in_libc(const struct hl_frame *frame)
{
	static const char *const names[] = { "libc.so*",    "libc-2.*", "libdl.so*",  "libdl-2.*",
		                             "libpthread*", "libnss_*", "libresolv*", NULL };

	return frame->module && hl_matches_any(names, hl_path_name(frame->module));
}

bool hl_frame_may_be_startup(const struct hl_frame *frame)
{
	const char *function =
		frame->function && frame->priority == HL_PRIORITY_NATIVE ? frame->function : "";

	return hl_frame_is_in_libc(frame) || hl_frame_is_in_loader(frame) ||
	       strcmp(function, "_start") == 0 || strcmp(function, "__libc_csu_init") == 0;
}
