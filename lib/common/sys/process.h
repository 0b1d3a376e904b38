/* process.h: what the kernel says about a process. No malloc; safe in a signal handler. */
#ifndef HL_COMMON_SYS_PROCESS_H
#define HL_COMMON_SYS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

struct hl_process_status {
	bool alive; /* false for a zombie with no thread left */
	int parent_pid;
	uint64_t start_ticks; /* since boot; exec keeps it */
	char name[16];        /* of its program, as the kernel keeps it: cut to 15 bytes */
};

/* A pid of 0 is the caller. False, with all zero, if there is no such process or no /proc. */
bool hl_process_status(int pid, struct hl_process_status *status);

/* Differs from boot to boot and from machine to machine. Empty if unknown. */
enum { HL_BOOT_ID_SIZE = 37 };
void hl_process_boot_id(char id[HL_BOOT_ID_SIZE]);

/* The inode of the caller's pid namespace, or 0. */
uint32_t hl_process_pid_namespace(void);

uint64_t hl_unix_time_ns(void);

/* Opens a file such as "status" of the caller's in /proc. A descriptor, or a negative errno. */
int hl_process_open_own(const char *name);

#endif
