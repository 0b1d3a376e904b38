/* notices.h: says what base/notice.h holds, once. Threads: any. Signals: safe. */
#ifndef HL_CONTROL_NOTICES_H
#define HL_CONTROL_NOTICES_H

#include "base/notice.h"

void hl_say_notice(void);

HL_INLINE void hl_say_any_notice(void)
{
	if (HL_UNLIKELY(HL_LOAD(hl_notice)))
		hl_say_notice();
}

#endif
