/* descriptors.h: for a thread or child of heapline's that does not share the program's descriptors. */
#ifndef HL_BASE_DESCRIPTORS_H
#define HL_BASE_DESCRIPTORS_H

#include <stdbool.h>

void hl_descriptors_close_all(void);

/* Gives the calling thread an empty descriptor table of its own, if the kernel allows. Only one thread
 * may. */
void hl_descriptors_detach(void);
bool hl_descriptors_are_detached(void);

/* For a detached thread: returns its own copy of the program's descriptor `fd`, or a negative number. */
int hl_descriptors_borrow(int fd);

#endif
