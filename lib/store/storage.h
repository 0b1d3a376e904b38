/* storage.h: the bytes of the profile, and their way to the file.
 *
 * On a local file system they are a shared mapping, so the file is current at every instant. Elsewhere they
 * are private memory that is written out now and then. Either way they grow in extents that never move. A
 * descriptor stays open only after hl_storage_hold, or once the file was renamed. Results are 0 or a negative
 * errno. Threads: all but hl_storage_create and the last two need hl_storage_lock. */
#ifndef HL_STORE_STORAGE_H
#define HL_STORE_STORAGE_H

#include "base/compiler.h"
#include "base/lock.h"
#include "common/run/files.h"

enum { HL_MAX_EXTENTS = 160 };

struct hl_storage_extent {
	char *bytes;
	size_t size;
};

extern HL_HIDDEN struct hl_lock hl_storage_lock;

/* Makes the file of hl_destination, which must be new, or else joins a pool. Unmapped storage makes its file
 * at the first save. */
int hl_storage_create(struct hl_storage_extent *first);
int hl_storage_grow(size_t at_least, struct hl_storage_extent *added);

/* Puts zeroed memory in its place. */
bool hl_storage_blank(struct hl_storage_extent extent);

/* These five serve damage.h. They need no lock, and are safe in a signal handler. */
/* A descriptor of the file, to be given back. */
int hl_storage_open(void);
void hl_storage_close(int fd);
/* In the order of the file; NULL after the last. */
const struct hl_storage_extent *hl_storage_extent(unsigned index);
/* The extents no longer reach the file. If their content `is_lost`, the file is never touched again. */
void hl_storage_note_unmapped(bool is_lost);
bool hl_storage_is_lost(void);

/* From now on, the file is reached through a held descriptor. */
void hl_storage_hold(void);
/* After that, if the file will not be able to grow past `limit`: makes `room` certain, or as much of it as
 * the disk has. */
void hl_storage_reserve(size_t room, uint64_t limit);

/* Whether it is in an ancestor's pool. The process then has no file of its own, and no record. */
bool hl_storage_is_pooled(void);
bool hl_storage_is_mapped(void);
uint64_t hl_storage_size(void);
/* The size that is certain once the file can no longer grow, as in a sandbox. UINT64_MAX until then. */
uint64_t hl_storage_limit(void);

/* Brings the file up to date, if that is not so already. */
int hl_storage_save(void);
int hl_storage_save_copy(const char *path);

/* 0 if the file has its name, -ENOENT if none or an empty one has, -ESTALE if another has, -EXDEV if the name
 * is out of reach, or -EBADMSG if the content is lost. */
int hl_storage_check_file(void);
/* As that, after writing a new file if the name was free. The storage is then unmapped. */
int hl_storage_restore(void);

/* In a forked child: puts private memory in place of the parent's mapping, so that nothing can write to it.
 */
void hl_storage_abandon(void);

/* The same for a child that will finish an interrupted call: the memory has what the mapping had. */
void hl_storage_detach(void);

#endif
