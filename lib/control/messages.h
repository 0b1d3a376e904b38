/* messages.h: what the library says at start and at the end. Each line is one write.
 * Threads: one at a time. */
#ifndef HL_CONTROL_MESSAGES_H
#define HL_CONTROL_MESSAGES_H

#include "common/format/record.h"
#include "control/helper.h"

/* Once the place is known. Warns of bad settings. */
void hl_messages_start(void);

/* Errors are negative errnos, and 0 is none. For this one, 0 means that the record is no regular file. */
void hl_say_no_profile(int error);
/* The profile was truncated or overwritten. It is said once, and may be said in the middle of a run. */
void hl_say_damage(void);
void hl_say_nothing_matched(void);
void hl_say_unknown_allocator(void);
void hl_say_static_program(const char *path);
/* Bit N of `exports` stands for hl_exports[N]. */
void hl_say_no_exports(unsigned exports);
void hl_say_reporter_failed(const char *path, const struct hl_child *child);
void hl_say_summary(const struct hl_record *record, int record_error, int profile_error);

/* Whether the process did enough of its own to be worth a line, or a file that outlives exec. */
bool hl_is_noteworthy(const struct hl_record *record);

#endif
