/* notice.h: a sentence for the user from a part of the library that cannot print. The hooks' general path has
 * it said. Threads: any. Signals: safe. */
#ifndef HL_BASE_NOTICE_H
#define HL_BASE_NOTICE_H

#include "base/compiler.h"

extern HL_HIDDEN const char *hl_notice;

/* `sentence` stays as it is. */
static inline void hl_notice_post(const char *sentence)
{
	HL_STORE(hl_notice, sentence);
}

#endif
