/* bus_errors.h: the handler of SIGBUS, which a mapped file raises when it is truncated or its disk is full.
 * A fault in heapline's own files is repaired. Any other SIGBUS does what it would do without heapline.
 * Threads: any. */
#ifndef HL_CONTROL_BUS_ERRORS_H
#define HL_CONTROL_BUS_ERRORS_H

/* Before the first store to a mapped file. One thread at a time. Later calls do nothing. */
void hl_bus_errors_catch(void);

#endif
