/* gate.h: keeps heapline's own system calls within the program's seccomp filters.
 *
 * The gate is a check that each of them passes once it is raised. A call that a filter would not allow is
 * never made. Where it can be emulated, by another call or from a value saved before the filter, the caller
 * gets that result. Otherwise it gets -EPERM. Threads: any may make system calls, and one at a time may call
 * these functions. Signals: safe. */
#ifndef HL_BASE_SANDBOX_GATE_H
#define HL_BASE_SANDBOX_GATE_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

/* Before an image's first system call. Raises the gate if the program that ran it had filters. Acts once. */
void hl_gate_start(void);

/* Before `filter` is added, while the kernel can still be asked: notes the pid, the limit on file size and
 * what these descriptors lead to, and maps spare memory if the filter forbids mmap. */
void hl_gate_prepare(const struct sock_fprog *filter, const int *descriptors, size_t count);

/* After a filter was added to seccomp.h, and before the kernel gets it. If it is for all threads, this waits
 * for the calls that other threads began without knowing of it. */
void hl_gate_raise(bool is_for_all_threads);

/* In the thread that is about to fork, so that the child can tell its pid without asking. */
void hl_gate_before_fork(void);

#endif
