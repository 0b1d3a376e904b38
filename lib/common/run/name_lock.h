/* name_lock.h: lets one process at a time decide who has a record's name, also between the hosts of a network
 * file system. The lock is a hidden file beside the record, which is there only while it is held. No malloc.
 * One thread at a time. */
#ifndef HL_COMMON_RUN_NAME_LOCK_H
#define HL_COMMON_RUN_NAME_LOCK_H

/* Goes on without the lock if it cannot be made, or is still held after `patience_ms`. */
void hl_name_lock(const char *record, int patience_ms);
void hl_name_unlock(void);

/* A run's start may have to wait for many others. A running program must not stall. */
enum { HL_START_PATIENCE_MS = 30000, HL_WRITE_PATIENCE_MS = 1000 };

#endif
