/* file_system.h: on which file systems heapline writes through a shared mapping. Threads: any. */
#ifndef HL_STORE_FILE_SYSTEM_H
#define HL_STORE_FILE_SYSTEM_H

#include <stdbool.h>

/* For a file that is new and still empty. */
bool hl_file_system_may_map(int fd);

#endif
