/* descendants.h: counts the other profiles of the run, so that a report can tell when some are missing. */
#ifndef HL_STORE_DESCENDANTS_H
#define HL_STORE_DESCENDANTS_H

/* At exit. Does nothing unless the run began with this process. Ranks have their own check. */
void hl_descendants_note(void);

#endif
