/* file_system.h: how much room a file system has, and whether heapline may write to it through a shared
 * mapping. Threads: any. */
#ifndef HL_STORE_FILE_SYSTEM_H
#define HL_STORE_FILE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

/* "Free" means available to an unprivileged user. The figures are 0 if unknown. */
struct hl_disk {
	uint64_t bytes, free_bytes;
	uint64_t inodes, free_inodes;
	bool may_map, is_tmpfs;
};

/* Each is one system call. */
struct hl_disk hl_disk_of(int fd);
struct hl_disk hl_disk_at(const char *path);

#endif
