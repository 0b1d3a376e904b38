/* message.h: lines on stderr about this process and its files. Unlike those of base/say.h, a line names the
 * process unless it is the run's root, and gives paths from the folder in which the run began.
 * Each line is one write. Errors are negative errnos. Threads: one at a time, since lines share a buffer. */
#ifndef HL_STORE_MESSAGE_H
#define HL_STORE_MESSAGE_H

#include "base/say.h"

void hl_message(const char *sentence);
/* Prints `before`, the path, ": ", the error in words, and `after`. */
void hl_message_failure(const char *before, const char *path, int error, const char *after);
void hl_say_not_written(const char *path, int error);

/* For a line that is built in steps. A bare line lacks "heapline: " and the name of the process. */
struct hl_strbuf hl_message_begin(void);
struct hl_strbuf hl_message_begin_bare(void);
void hl_message_add_path(struct hl_strbuf *text, const char *path);
void hl_message_add_cause(struct hl_strbuf *text, int error);
void hl_message_end(struct hl_strbuf *text);

/* Prints the notice that was posted to base/say.h, once. Threads: any. Signals: safe. */
void hl_say_notice(void);

HL_INLINE void hl_say_any_notice(void)
{
	if (HL_UNLIKELY(HL_LOAD(hl_notice)))
		hl_say_notice();
}

#endif
