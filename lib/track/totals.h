/* totals.h: the whole process's figures as a record, and the interim records that are written as the peak
 * grows. Threads: any. */
#ifndef HL_TRACK_TOTALS_H
#define HL_TRACK_TOTALS_H

#include "common/format/record.h"

/* For a new image or a forked child: starts the peak anew. */
void hl_totals_reset(void);

/* Fills in only the counts of calls, and the live and peak bytes. Makes no system call. */
void hl_totals_count(struct hl_record *record);

/* Asks the kernel for VmHWM and VmRSS, and notes them in the profile's header. Without a profile, it also
 * looks for unseen memory. */
void hl_totals_read_usage(bool is_final);

/* The whole record, with VmHWM and VmRSS as they were last read. */
struct hl_record hl_totals_record(bool complete);

void hl_totals_write_interim_record(void);

#endif
