#include "report/symbols/advice.h"

#include "common/run/installed.h"
#include "report/symbols/debuginfod.h"
#include "report/symbols/origin.h"
#include "report/util/memory.h"
#include "report/util/path.h"

void hl_defect_note(struct hl_defect *defect, enum hl_defect_kind kind, const char *subject)
{
	if (defect->kind == HL_DEFECT_NONE)
		*defect = (struct hl_defect){ kind, subject ? hl_copy(subject) : NULL };
}

static char *advice_for_origin(const struct hl_defect *defect, const char *name,
                               const struct hl_binary_origin *origin)
{
	const char *fault = defect->kind == HL_DEFECT_NO_LINES     ? "has no line numbers"
	                    : defect->kind == HL_DEFECT_SOME_LINES ? "lacks some line numbers"
	                                                           : "is stripped";

	if (origin->package)
		return hl_format("%s, of %s, %s: %s.", name, origin->package, fault, origin->remedy);
	return hl_format("%s %s: %s.", name, fault, origin->remedy);
}

char *hl_defect_advice(const struct hl_defect *defect, const char *path, Elf *elf)
{
	const char *name = hl_path_name(path), *subject = defect->subject;
	enum hl_defect_kind kind = defect->kind;

	if (kind != HL_DEFECT_NONE && kind <= HL_DEFECT_NO_DEBUG_FILE && hl_is_from_distribution(path))
		return hl_format("For names and lines in %s, install its -dbgsym or -debuginfo package%s.",
		                 name,
		                 hl_debuginfod_is_configured() ? ": debuginfod did not supply it"
		                                               : ", or set DEBUGINFOD_URLS");
	const struct hl_binary_origin *origin = hl_binary_origin(path, elf, kind);
	if (origin)
		return advice_for_origin(defect, name, origin);
	switch (kind) {
	case HL_DEFECT_NONE:
		break;
	case HL_DEFECT_STRIPPED:
		return hl_format(
			"%s is stripped: build it with -g and do not strip it, or give --debug-dir the "
			"folder of an unstripped copy.",
			name);
	case HL_DEFECT_NO_LINES:
		return hl_format("%s has no line numbers: compile it with -g.", name);
	case HL_DEFECT_SOME_LINES:
		return hl_format("Part of %s has no line numbers, such as %s: compile that with -g.", name,
		                 subject);
	case HL_DEFECT_NO_DEBUG_FILE:
		return hl_format("The debug file of %s, %s, is missing: give its folder with --debug-dir.",
		                 name, subject);
	case HL_DEFECT_DWARF_NOT_KEPT:
		return hl_format("%s has changed since the run, and its line numbers were too large to keep: "
		                 "raise names:keep, or make room for the cache.",
		                 name);
	case HL_DEFECT_STALE_DEBUG_FILE:
		return hl_format(
			"%s is from another build of %s: give the right one's folder with --debug-dir.",
			subject, name);
	case HL_DEFECT_NO_DWZ_FILE:
		return hl_format(
			"The dwz file of %s, %s, is missing or from another build: give the right one's "
			"folder with --debug-dir.",
			name, subject);
	case HL_DEFECT_NO_SPLIT_FILE:
		return hl_format("%s lacks its split DWARF: restore %s, or build without -gsplit-dwarf.",
		                 name, subject);
	case HL_DEFECT_STALE_SPLIT_FILE:
		return hl_format("%s is damaged or from another build of %s: rebuild and run again.", subject,
		                 name);
	case HL_DEFECT_NO_DWP_SUPPORT:
		return hl_format(
			"Reading %s needs elfutils 0.191 or later: keep the .dwo files of %s instead.",
			subject, name);
	case HL_DEFECT_NO_ZSTD_SUPPORT:
		return hl_format(
			"This libelf cannot unpack the zstd sections of %s: convert them with objcopy "
			"--compress-debug-sections=zlib.",
			subject);
	case HL_DEFECT_NO_SUP_SUPPORT:
		return hl_format("The .debug_sup link in %s is not supported: run dwz without --dwarf-5.",
		                 subject);
	case HL_DEFECT_BAD_DWARF:
		return hl_format("The DWARF in %s cannot be read: rebuild or reinstall it.", subject);
	}
	return NULL;
}
