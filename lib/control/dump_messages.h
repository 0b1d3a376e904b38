/* dump_messages.h: what dumps say on stderr. Unlike messages.h, it may speak in the middle of a run.
 * Threads: one at a time. */
#ifndef HL_CONTROL_DUMP_MESSAGES_H
#define HL_CONTROL_DUMP_MESSAGES_H

/* One line, in hl_text_format's format, with no control characters. */
__attribute__((format(printf, 1, 2))) void hl_dump_say(const char *format, ...);

void hl_dump_say_needs_stacks(const char *key);

#endif
