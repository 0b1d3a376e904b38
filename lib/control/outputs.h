/* outputs.h: the exports: files such as run.json that are written beside the record at exit. Those of a run's
 * first process cover all its processes. Threads: one at a time. Signals: safe. */
#ifndef HL_CONTROL_OUTPUTS_H
#define HL_CONTROL_OUTPUTS_H

/* Once the record and the profile exist. */
void hl_outputs_start(void);
/* Once the record and the profile are complete. */
void hl_outputs_finish(void);
/* At the end of any process. It does something only in a root that a filter left out. */
void hl_outputs_finish_left_out(void);

#endif
