/* installed.h: tells a binary of the system's from one that a user builds or replaces. */
#ifndef HL_COMMON_RUN_INSTALLED_H
#define HL_COMMON_RUN_INSTALLED_H

#include "common/sys/strbuf.h"

/* Whether it is in a folder that only the distribution's packages write to. */
static inline bool hl_is_from_distribution(const char *path)
{
	static const char folders[][16] = { "/usr/lib/", "/usr/lib64/", "/usr/libexec/",
		                            "/usr/bin/", "/usr/sbin/",  "/lib/",
		                            "/lib64/",   "/bin/",       "/sbin/" };

	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
		if (hl_starts_with(path, folders[i]))
			return true;
	return false;
}

#endif
