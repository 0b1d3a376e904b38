/* outputs.h: the files that are written beside the record at exit. Those of the run's name cover all its
 * processes. Threads: one at a time. Signals: safe. */
#ifndef HL_CONTROL_OUTPUTS_H
#define HL_CONTROL_OUTPUTS_H

/* Once the record and the profile exist. */
void hl_outputs_start(void);
/* Once they are complete. */
void hl_outputs_finish(void);
/* At the end of any process. It does something only in a root that a filter left out. */
void hl_outputs_finish_left_out(void);

#endif
