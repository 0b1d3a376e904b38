/* low_disk.h: keeps a run's descendants from filling the disk, as those of a server that forks for each
 * connection would. The disk counts as low when the file system is short of room and the descendants have
 * used much of it. A new descendant then makes no files. Each decides for itself, so recording resumes when
 * room comes back. Threads: one at a time, at the start or end of a process. */
#ifndef HL_STORE_LOW_DISK_H
#define HL_STORE_LOW_DISK_H

#include "store/file_system.h"

#include <errno.h>

/* The error from creating a profile while the disk is low. */
enum { HL_LOW_DISK = -ECANCELED };

/* Whether the disk is low, if the descendants have that many files and bytes. */
bool hl_low_disk_is_reached(const struct hl_disk *disk, uint64_t files, uint64_t bytes);

/* Whether this process must make no files in run.procs. If `disk` has room, this makes no system call. With
 * NULL, it asks the file system. */
bool hl_low_disk_bars_files(const struct hl_disk *disk);

/* Creates a marker file, which tells the report that processes are missing. */
void hl_low_disk_mark(void);
bool hl_low_disk_is_marked(void);
/* True for only one process of the run, which is to print the warning. */
bool hl_low_disk_should_warn(void);

#endif
