/* pool_file.h: makes a pool, and takes room in it. common/format/pool.h says what that is.
 * Results are 0 or a negative errno. Threads: hold hl_storage_lock. */
#ifndef HL_STORE_POOL_FILE_H
#define HL_STORE_POOL_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Makes one beside this process's record, unless it has one. Its forked descendants inherit it. */
void hl_pool_file_create(void);

/* In a forked child: whether there is a pool, which it is then a member of. */
bool hl_pool_file_join(void);
/* In a forked child that must open no files: it and its descendants use the pool, if there is one. */
void hl_pool_file_require(void);
bool hl_pool_file_is_required(void);
/* In a forked child that has files of its own. */
void hl_pool_file_leave(void);

/* After joining: whether the floor keeps this process out, which the pool then notes. See low_disk.h. */
bool hl_pool_file_bars_member(void);
/* False if the pool has turned this process away, and another has taken on the telling of stderr. */
bool hl_pool_file_should_warn(void);

/* For a member: maps the next `size` bytes of its profile, a multiple of the page size. */
int hl_pool_file_add(size_t size, char **bytes);

/* The last two need no lock. */
/* Before exec or exit. Removes this process's own pool if it has forked no child that could use it. */
void hl_pool_file_remove_unused(void);
/* False if the child will have no pool. */
bool hl_pool_file_before_fork(void);

#endif
