/* summary.h: what a process prints when it ends: its totals, what was lost, and how to see the report.
 * Threads: one at a time. */
#ifndef HL_CONTROL_SUMMARY_H
#define HL_CONTROL_SUMMARY_H

#include "common/format/record.h"

/* The errors are those of writing the two files: negative errnos, or 0. */
void hl_say_summary(const struct hl_record *record, int record_error, int profile_error);

/* These two lines may be due before the end. Each is printed once. */
void hl_say_earlier_run(void); /* if an earlier run was moved aside, or its name was refused */
void hl_say_damage(void);      /* the profile was truncated or overwritten */

/* Whether the process's own peak reached output:child-threshold. It then gets a summary line, and its files
 * outlive exec. */
bool hl_is_noteworthy(const struct hl_record *record);

#endif
