/* descriptors.h: for a thread or child of heapline's that does not share the program's descriptors. */
#ifndef HL_BASE_DESCRIPTORS_H
#define HL_BASE_DESCRIPTORS_H

#include <stdbool.h>

void hl_descriptors_close_all(void);

/* Gives the calling thread an empty table of its own. False if the kernel refuses. */
bool hl_descriptors_detach(void);

/* For such a thread: its own copy of one of the program's, or a negative number. */
int hl_descriptors_borrow(int fd);

#endif
