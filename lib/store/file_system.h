/* file_system.h: on which file systems heapline writes through a shared mapping, and how much room they have.
 * Threads: any. */
#ifndef HL_STORE_FILE_SYSTEM_H
#define HL_STORE_FILE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

/* What is free is so for any user. All are 0 if unknown. */
struct hl_disk_usage {
	uint64_t bytes, free_bytes;
	uint64_t inodes, free_inodes;
};

/* For a file that is new and still empty. The same system call tells the `room`, which may be NULL. */
bool hl_file_system_may_map(int fd, struct hl_disk_usage *room);

struct hl_disk_usage hl_file_system_usage_of(int fd);
struct hl_disk_usage hl_file_system_usage_at(const char *path);

#endif
