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

/* Puts zeroed memory in its place. */
bool hl_storage_blank(struct hl_extent extent);

/* These four serve damage.h. They need no lock, and are safe in a signal handler. */
/* A descriptor of the file, for the caller to close. */
int hl_storage_open(void);
/* In the order of the file; NULL after the last. */
const struct hl_extent *hl_storage_extent(unsigned index);
/* The extents no longer reach the file. If their content `is_lost`, the file is never touched again. */
void hl_storage_note_unmapped(bool is_lost);
bool hl_storage_is_lost(void);

bool hl_storage_is_mapped(void);
uint64_t hl_storage_size(void);
/* The size that is certain once the file can no longer grow, as in a sandbox. UINT64_MAX until then. */
uint64_t hl_storage_limit(void);

/* Brings the file up to date, if that is not so already. */
int hl_storage_save(void);
int hl_storage_save_copy(const char *path);

/* 0, -ENOENT if the file was removed, -ESTALE if another one has its name, or -EBADMSG if it is lost. */
int hl_storage_check_file(void);

/* In a forked child: puts private memory in place of the parent's mapping, so that nothing can write to it.
 */
void hl_storage_abandon(void);

/* The same for a child that will finish an interrupted call: the memory has what the mapping had. */
void hl_storage_detach(void);

#endif
