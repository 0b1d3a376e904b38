/* pool_file.h: makes a pool, and takes room in it. A pool is one file for the profiles of forked children
 * that cannot create files: see common/format/pool.h. Results are 0 or a negative errno. Threads: hold
 * hl_storage_lock, unless said otherwise. */
#ifndef HL_STORE_POOL_FILE_H
#define HL_STORE_POOL_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Makes a pool beside this process's record, unless it has one. Its forked descendants inherit the pool. */
void hl_pool_file_create(void);

/* In a forked child: whether there is a pool, which it is then a member of. */
bool hl_pool_file_join(void);
/* In a forked child that must open no files: it and its descendants use the pool, if there is one. */
void hl_pool_file_require(void);
bool hl_pool_file_is_required(void);
/* In a forked child that has files of its own. */
void hl_pool_file_leave(void);

/* After joining: whether this process is refused because the disk is low (low_disk.h). The pool notes
 * that. */
bool hl_pool_file_bars_member(void);
/* False if this process was refused, and another refused process is to print the warning. */
bool hl_pool_file_should_warn(void);

/* For a member: maps the next `size` bytes of its profile, a multiple of the page size. */
int hl_pool_file_add(size_t size, char **bytes);

/* Before exec or exit: removes this process's own pool if it has forked no child that could use it. Needs no
 * lock. */
void hl_pool_file_remove_unused(void);
/* False if the child will have no pool. Needs no lock. */
bool hl_pool_file_before_fork(void);

#endif
