/* say.h: prints a line to the stderr that the run began with, unless output:verbosity is silent. If the
 * program has put another file there, nothing is printed. Threads: one at a time. */
#ifndef HL_BASE_SAY_H
#define HL_BASE_SAY_H

#include "base/descriptors.h"
#include "common/sys/compiler.h"

extern HL_HIDDEN struct hl_saved_fd hl_stderr;

/* One line, in hl_strbuf_format's format, with no control characters. */
__attribute__((format(printf, 1, 2))) void hl_say(const char *format, ...);

/* Warns that the setting `key` has no effect without stacks. */
void hl_say_needs_stacks(const char *key);

/* A notice is a warning from code that must not print, such as the unwinder. The general path of the hooks
 * prints it later, through hl_say_any_notice. `sentence` must stay valid. Threads: any. Signals: safe. */
extern HL_HIDDEN const char *hl_notice;

static inline void hl_notice_post(const char *sentence)
{
	HL_STORE(hl_notice, sentence);
}

#endif
