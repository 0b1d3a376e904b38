#include "report/symbols/advice.h"

#include "common/run/installed.h"
#include "report/symbols/debuginfod.h"
#include "report/symbols/origin.h"
#include "report/util/memory.h"
#include "report/util/path.h"

void hl_lack_note(struct hl_lack *lack, enum hl_lack_kind kind, const char *subject)
{
	if (lack->kind == HL_LACK_NOTHING)
		*lack = (struct hl_lack){ kind, subject ? hl_copy(subject) : NULL };
}

static char *advice_for_origin(const struct hl_lack *lack, const char *name,
                               const struct hl_binary_origin *origin)
{
	const char *fault = lack->kind == HL_LACK_LINES        ? "has no line numbers"
	                    : lack->kind == HL_LACK_SOME_LINES ? "lacks some line numbers"
	                                                       : "is stripped";

	if (origin->package)
		return hl_format("%s, of %s, %s: %s.", name, origin->package, fault, origin->remedy);
	return hl_format("%s %s: %s.", name, fault, origin->remedy);
}

char *hl_lack_advice(const struct hl_lack *lack, const char *path, Elf *elf)
{
	const char *name = hl_path_name(path), *subject = lack->subject;
	enum hl_lack_kind kind = lack->kind;

	if (kind != HL_LACK_NOTHING && kind <= HL_LACK_DEBUG_FILE && hl_is_from_distribution(path))
		return hl_format("For names and lines in %s, install its -dbgsym or -debuginfo package%s.",
		                 name,
		                 hl_debuginfod_is_configured() ? ": debuginfod did not supply it"
		                                               : ", or set DEBUGINFOD_URLS");
	const struct hl_binary_origin *origin = hl_binary_origin(path, elf, kind);
	if (origin)
		return advice_for_origin(lack, name, origin);
	switch (kind) {
	case HL_LACK_NOTHING:
		break;
	case HL_LACK_SYMBOLS:
		return hl_format(
			"%s is stripped: build it with -g and do not strip it, or give --debug-dir the "
			"folder of an unstripped copy.",
			name);
	case HL_LACK_LINES:
		return hl_format("%s has no line numbers: compile it with -g.", name);
	case HL_LACK_SOME_LINES:
		return hl_format("Part of %s has no line numbers, such as %s: compile that with -g.", name,
		                 subject);
	case HL_LACK_DEBUG_FILE:
		return hl_format("The debug file of %s, %s, is missing: give its folder with --debug-dir.",
		                 name, subject);
	case HL_LACK_KEPT_DWARF:
		return hl_format("%s has changed since the run, and its line numbers were too large to keep: "
		                 "raise names:keep, or make room for the cache.",
		                 name);
	case HL_LACK_FRESH_DEBUG_FILE:
		return hl_format(
			"%s is from another build of %s: give the right one's folder with --debug-dir.",
			subject, name);
	case HL_LACK_SHARED_FILE:
		return hl_format(
			"The dwz file of %s, %s, is missing or from another build: give the right one's "
			"folder with --debug-dir.",
			name, subject);
	case HL_LACK_SPLIT_FILE:
		return hl_format("%s lacks its split DWARF: restore %s, or build without -gsplit-dwarf.",
		                 name, subject);
	case HL_LACK_FRESH_SPLIT_FILE:
		return hl_format("%s is damaged or from another build of %s: rebuild and run again.", subject,
		                 name);
	case HL_LACK_DWP_SUPPORT:
		return hl_format(
			"Reading %s needs elfutils 0.191 or later: keep the .dwo files of %s instead.",
			subject, name);
	case HL_LACK_ZSTD_SUPPORT:
		return hl_format(
			"This libelf cannot unpack the zstd sections of %s: convert them with objcopy "
			"--compress-debug-sections=zlib.",
			subject);
	case HL_LACK_SUP_SUPPORT:
		return hl_format("The .debug_sup link in %s is not supported: run dwz without --dwarf-5.",
		                 subject);
	case HL_LACK_SOUND_DWARF:
		return hl_format("The DWARF in %s cannot be read: rebuild or reinstall it.", subject);
	}
	return NULL;
}
