/* confine.h: prepares for a call by which the program gives up something that recording needs: its user, its
 * view of the file system, descriptors, room in files, or system calls. Each function comes before the call.
 *
 * A forked child starts recording now, if it has not yet. The process then holds descriptors of its files,
 * and where those will be of no use, maps room in the files in advance. It makes a pool for its children.
 * Keeps errno. Threads: any. Signals: safe. A child of vfork prepares no files. */
#ifndef HL_CONTROL_CONFINE_H
#define HL_CONTROL_CONFINE_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* The process may no longer be able to open its files. `new_root` is NULL unless the root changes. */
void hl_confine_access(const char *new_root);
/* As hl_confine_access, and nothing can be written past `limit` in a file. */
void hl_confine_file_size(uint64_t limit);

/* Installs a seccomp filter, by calling `install` with `context`. `install` returns whether the kernel took
 * the filter, and its errno is kept. */
void hl_confine_calls(const struct sock_fprog *filter, bool is_for_all_threads, bool (*install)(void *),
                      void *context);

/* The program closes stdin, stdout or stderr, and may count on getting that number from its next open. If it
 * has threads, heapline's files stay open from now on, so that heapline's open in another thread cannot take
 * that number. */
void hl_confine_standard_descriptor(void);

/* The program puts a file of its own in the place of a held descriptor. */
void hl_confine_vacate(int fd);

/* These note in the profile if the descendant will be missing from the report. */
void hl_confine_before_fork(void);
void hl_confine_before_exec(void);

#endif
