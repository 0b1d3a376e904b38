/* say.h: the library's way to stderr, which is only ever the one that the run began with. Unlike messages.h,
 * it may speak in the middle of a run. Threads: one at a time. */
#ifndef HL_BASE_SAY_H
#define HL_BASE_SAY_H

#include "base/compiler.h"
#include "base/saved_fd.h"

extern HL_HIDDEN struct hl_saved_fd hl_stderr;

/* One line, in hl_strbuf_format's format, with no control characters. */
__attribute__((format(printf, 1, 2))) void hl_say(const char *format, ...);

void hl_say_needs_stacks(const char *key);

#endif
