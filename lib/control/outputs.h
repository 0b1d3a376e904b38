/* outputs.h: the files that are written beside the record. */
#ifndef HL_CONTROL_OUTPUTS_H
#define HL_CONTROL_OUTPUTS_H

/* Once the record and the profile exist. */
void hl_outputs_start(void);
/* Once they are complete. */
void hl_outputs_finish(void);

#endif
