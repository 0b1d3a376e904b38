#include "report/symbols/debuginfod.h"

#include "report/util/memory.h"

#include <elfutils/libdwfl.h>
#include <string.h>

bool hl_debuginfod_is_configured(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	return servers && servers[strspn(servers, " ")];
}

int hl_debuginfod_fetch(const char *build_id)
{
	static char *no_folders = "";
	static const Dwfl_Callbacks callbacks = { .debuginfo_path = &no_folders };
	unsigned char bytes[64];
	size_t size = strlen(build_id) / 2;
	char *path = NULL;
	int fd = -1;

	if (!hl_debuginfod_is_configured() || !size || size > sizeof bytes)
		return -1;
	for (size_t i = 0; i < size; i++)
		bytes[i] =
			(unsigned char)strtoul((char[]){ build_id[2 * i], build_id[2 * i + 1], 0 }, NULL, 16);
	/* Given a module with nothing but a build ID, and no folders, libdw can only ask the servers. */
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = session ? dwfl_report_module(session, build_id, 0, 1) : NULL;
	if (module && dwfl_module_report_build_id(module, bytes, size, 0) == 0)
		fd = dwfl_standard_find_debuginfo(module, NULL, build_id, 0, NULL, NULL, 0, &path);
	free(path);
	dwfl_end(session);
	return fd;
}
