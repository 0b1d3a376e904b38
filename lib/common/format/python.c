#include "common/format/python.h"

#include <string.h>

void hl_python_add_version(struct hl_strbuf *text, uint32_t version)
{
	hl_strbuf_format(text, "%u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
}

void hl_python_describe(struct hl_strbuf *text, uint32_t version, uint32_t trouble)
{
	static const char *const causes[] = {
		[HL_PYTHON_PRERELEASE] = "is an alpha or beta release",
		[HL_PYTHON_FREE_THREADED] =
			"is a free-threaded build, which heapline could not read at the time",
		[HL_PYTHON_OTHER_BUILD] = "is built in a way that heapline does not know",
		[HL_PYTHON_NO_SYMBOLS] = "is linked into a program that has no symbols for it",
		[HL_PYTHON_OTHER_ALLOCATOR] = "uses an allocator that heapline did not know",
		[HL_PYTHON_PRINTS_STATISTICS] = "would print less for PYTHONMALLOCSTATS",
	};

	hl_strbuf_add(text, "Python");
	if (version) {
		hl_strbuf_add(text, " ");
		hl_python_add_version(text, version);
	}
	if (trouble == HL_PYTHON_OTHER_VERSION)
		hl_strbuf_format(text, " is not among the versions that heapline reads (3.%d to 3.%d)",
		                 HL_PYTHON_OLDEST, HL_PYTHON_NEWEST);
	else if (trouble < sizeof causes / sizeof *causes && causes[trouble])
		hl_strbuf_format(text, " %s", causes[trouble]);
	else
		hl_strbuf_add(text, " could not be read in full");
	if (trouble <= HL_PYTHON_NO_SYMBOLS)
		hl_strbuf_add(text, ", so the stacks are native");
	else if (trouble <= HL_PYTHON_PRINTS_STATISTICS)
		hl_strbuf_add(text, ", so only what it takes from malloc is counted");
}

/* Such as /usr/lib64/python3.12/json/decoder.py, or a member of /opt/lib/python312.zip. A free-threaded
 * build has a "t" after the version. */
static bool is_standard(const char *file)
{
	static const char folder[] = "/python3";

	for (const char *at = file; (at = strstr(at, folder)); at++) {
		const char *rest = at + strlen(folder);
		size_t digits = strspn(rest, ".0123456789");
		bool is_in_lib = (at - file >= 3 && memcmp(at - 3, "lib", 3) == 0) ||
		                 (at - file >= 5 && memcmp(at - 5, "lib64", 5) == 0);
		const char *end = rest + digits + (rest[digits] == 't');
		if (is_in_lib && digits && (*end == '/' || hl_starts_with(end + (*end == '.'), "zip/")))
			return true;
	}
	return hl_starts_with(file, "<frozen ");
}

static bool is_launcher(const char *function, const char *file)
{
	const char *name = strrchr(file, '/');

	return name && name - file >= 3 && memcmp(name - 3, "bin", 3) == 0 && !hl_ends_with(name, ".py") &&
	       strcmp(function, "<module>") == 0;
}

/* Code that dataclasses, namedtuple or attrs generated. */
static bool is_generated(const char *function, const char *file)
{
	if (strcmp(file, "<string>") == 0)
		return hl_starts_with(function, "__") || strcmp(function, "<lambda>") == 0;
	return hl_starts_with(file, "<attrs ");
}

enum hl_origin hl_python_origin(const char *function, const char *file)
{
	if (strstr(file, "site-packages/") || strstr(file, "dist-packages/"))
		return HL_ORIGIN_PACKAGE;
	if (is_standard(file))
		return HL_ORIGIN_STANDARD;
	if (*file == '<' && hl_ends_with(file, ">"))
		return is_generated(function, file) ? HL_ORIGIN_STANDARD : HL_ORIGIN_STRING;
	return is_launcher(function, file) ? HL_ORIGIN_LAUNCHER : HL_ORIGIN_OWN;
}

enum hl_blame_priority hl_python_priority(uint64_t origin)
{
	static const enum hl_blame_priority priorities[HL_ORIGIN_COUNT] = {
		[HL_ORIGIN_OWN] = HL_PRIORITY_OWN,           [HL_ORIGIN_STRING] = HL_PRIORITY_STRING,
		[HL_ORIGIN_PACKAGE] = HL_PRIORITY_PACKAGE,   [HL_ORIGIN_STANDARD] = HL_PRIORITY_STANDARD,
		[HL_ORIGIN_LAUNCHER] = HL_PRIORITY_LAUNCHER,
	};

	return origin < HL_ORIGIN_COUNT ? priorities[origin] : HL_PRIORITY_PACKAGE;
}
