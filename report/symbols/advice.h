/* advice.h: the defects that leave a binary's names poor, and what the user can do about each. */
#ifndef HL_SYMBOLS_ADVICE_H
#define HL_SYMBOLS_ADVICE_H

#include <gelf.h>

enum hl_defect_kind {
	HL_DEFECT_NONE,
	HL_DEFECT_STRIPPED,
	HL_DEFECT_NO_LINES,
	HL_DEFECT_SOME_LINES,       /* subject: a function without lines */
	HL_DEFECT_NO_DEBUG_FILE,    /* subject: the name in .gnu_debuglink */
	HL_DEFECT_DWARF_NOT_KEPT,   /* it was rebuilt, and the cache had room for its symbols only */
	HL_DEFECT_NO_DWZ_FILE,      /* subject: the missing file */
	HL_DEFECT_NO_SPLIT_FILE,    /* subject: the missing file */
	HL_DEFECT_STALE_DEBUG_FILE, /* for this and all below, the subject is the file at fault */
	HL_DEFECT_STALE_SPLIT_FILE,
	HL_DEFECT_NO_DWP_SUPPORT,
	HL_DEFECT_NO_ZSTD_SUPPORT,
	HL_DEFECT_NO_SUP_SUPPORT,
	HL_DEFECT_BAD_DWARF,
};

struct hl_defect {
	enum hl_defect_kind kind;
	char *subject; /* to be freed */
};

/* Only the first defect is kept. `subject` is copied, and may be NULL. */
void hl_defect_note(struct hl_defect *defect, enum hl_defect_kind kind, const char *subject);

/* One sentence about the binary at `path`, to be freed. `elf` may be NULL. NULL for HL_DEFECT_NONE. */
char *hl_defect_advice(const struct hl_defect *defect, const char *path, Elf *elf);

#endif
