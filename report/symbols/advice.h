/* advice.h: why a binary's names are poor, and what the user can do about it. */
#ifndef HL_SYMBOLS_ADVICE_H
#define HL_SYMBOLS_ADVICE_H

#include <gelf.h>

enum hl_lack_kind {
	HL_LACK_NOTHING,
	HL_LACK_SYMBOLS,
	HL_LACK_LINES,
	HL_LACK_SOME_LINES,       /* subject: a function */
	HL_LACK_DEBUG_FILE,       /* subject: the name in the debuglink */
	HL_LACK_KEPT_DWARF,       /* only its symbols were kept for after a rebuild */
	HL_LACK_FRESH_DEBUG_FILE, /* from here on, subject: a file */
	HL_LACK_SHARED_FILE,
	HL_LACK_SPLIT_FILE,
	HL_LACK_FRESH_SPLIT_FILE,
	HL_LACK_DWP_SUPPORT,
	HL_LACK_ZSTD_SUPPORT,
	HL_LACK_SUP_SUPPORT,
	HL_LACK_SOUND_DWARF,
};

struct hl_lack {
	enum hl_lack_kind kind;
	char *subject; /* to be freed */
};

/* Only the first lack is kept. `subject` is copied, and may be NULL. */
void hl_lack_note(struct hl_lack *lack, enum hl_lack_kind kind, const char *subject);

/* One sentence about the binary at `path`, to be freed. `elf` may be NULL. NULL if nothing is lacking. */
char *hl_lack_advice(const struct hl_lack *lack, const char *path, Elf *elf);

#endif
