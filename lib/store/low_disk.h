/* low_disk.h: keeps a run's descendants from filling the disk, as a server's would that forks for each
 * connection. The floor is reached when the file system is short of room and the descendants have taken much
 * of it. A new descendant then makes no files. Each decides for itself, so recording resumes when room comes
 * back. Threads: one at a time, at the start or end of a process. */
#ifndef HL_STORE_LOW_DISK_H
#define HL_STORE_LOW_DISK_H

#include "store/file_system.h"

#include <errno.h>

/* The result of creating a profile at the floor. */
enum { HL_LOW_DISK = -ECANCELED };

/* For descendants that have taken that many files and bytes. */
bool hl_low_disk_is_reached(const struct hl_disk *room, uint64_t files, uint64_t bytes);

/* Whether this process must make no files in run.procs. With a `room` that is not short, it makes no system
 * call. With NULL, it asks the file system. */
bool hl_low_disk_bars_files(const struct hl_disk *room);

/* Leaves word for the report that processes are missing. */
void hl_low_disk_mark(void);
bool hl_low_disk_is_marked(void);
/* False if another process of the run has already taken on the telling of stderr. */
bool hl_low_disk_should_warn(void);

#endif
