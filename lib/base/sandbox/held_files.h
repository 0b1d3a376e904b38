/* held_files.h: descriptors that heapline keeps for its own files, when it may not be able to open them
 * again.
 *
 * They have high numbers, and exec closes them. The hooks keep the program from closing them. Since a raw
 * system call still can, each use checks first that the number leads to the same file. Results are 0, a
 * descriptor or a negative errno. Threads: any may query. For each file, one at a time may change it.
 * Signals: safe. */
#ifndef HL_BASE_SANDBOX_HELD_FILES_H
#define HL_BASE_SANDBOX_HELD_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A forked child keeps only the pool. */
enum hl_held {
	HL_HELD_PROFILE,
	HL_HELD_RECORD,
	HL_HELD_STATUS,
	HL_HELD_PAGEMAP,
	HL_HELD_POOL,
	HL_HELD_COUNT
};

/* Descriptors that are held after this call get numbers that are far from any that a program uses, and that a
 * low RLIMIT_NOFILE does not count. The kernel must grow its table for that, which takes milliseconds when
 * there are threads. */
void hl_held_go_far(void);

/* Takes `fd` over, which may be the error of a failed open. */
int hl_held_keep(enum hl_held file, int fd);
/* Gives up the descriptor and the mapping. */
void hl_held_release(enum hl_held file);

/* -EBADF if there is none. */
int hl_held_descriptor(enum hl_held file);
/* Whether hl_held_write has a way to the file. */
bool hl_held_is_writable(enum hl_held file);

/* For a process that will not be allowed to write to a descriptor: extends the file to `size`, and maps
 * it. */
int hl_held_map(enum hl_held file, size_t size);
/* 0 if it is not mapped. */
size_t hl_held_mapped_size(enum hl_held file);
int hl_held_write(enum hl_held file, uint64_t offset, const void *bytes, size_t count);
/* After SIGBUS at `address`: true if that is in such a mapping, and the store may be tried again. All writes
 * to that file then fail. */
bool hl_held_repair(const void *address);

/* The lowest held descriptor from `first` to `last`, or -1. */
int hl_held_find(unsigned first, unsigned last);
/* The program wants the number of a held descriptor, which is moved to another number. */
void hl_held_vacate(int fd);

#endif
