/* storage.h: the bytes of the profile, and their way to the file.
 *
 * On a local file system they are a shared mapping, so the file is current at every instant. Elsewhere they
 * are private memory that is written out now and then. Either way they grow in extents that never move, and
 * no descriptor stays open. Results are 0 or a negative errno.
 * Threads: all but hl_storage_create and the last two need hl_storage_lock. */
#ifndef HL_STORE_STORAGE_H
#define HL_STORE_STORAGE_H

#include "base/compiler.h"
#include "base/lock.h"
#include "common/files.h"

enum { HL_MAX_EXTENTS = 160 };

struct hl_extent {
	char *bytes;
	size_t size;
};

extern HL_HIDDEN struct hl_lock hl_storage_lock;

/* Makes the file of hl_place, which must be new. Unmapped storage makes it at the first save. */
int hl_storage_create(struct hl_extent *first);
int hl_storage_grow(size_t at_least, struct hl_extent *added);

/* Puts zeroed private memory in its place. */
void hl_storage_blank(struct hl_extent extent);

bool hl_storage_is_mapped(void);
uint64_t hl_storage_size(void);
/* The size that is certain once the file can no longer grow, as in a sandbox. UINT64_MAX until then. */
uint64_t hl_storage_limit(void);

/* Brings the file up to date, if that is not so already. */
int hl_storage_save(void);
int hl_storage_save_copy(const char *path);

/* 0, -ENOENT if the file was removed, or -ESTALE if another one has its name. */
int hl_storage_check_file(void);

/* In a forked child: puts private memory in place of the parent's mapping, so that nothing can write to it.
 */
void hl_storage_abandon(void);

/* The same for a child that will finish an interrupted call: the memory has what the mapping had. */
void hl_storage_detach(void);

#endif
