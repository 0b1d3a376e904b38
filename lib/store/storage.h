/* storage.h: the memory that holds the profile's bytes.
 *
 * On a local file system it is a shared mapping of the file, which is therefore always current. Elsewhere it
 * is "unmapped": private memory that profile_file.h writes out now and then. Either way it grows by extents,
 * which never move. A descriptor stays open only after hl_storage_hold, or once the file was renamed. Results
 * are 0 or a negative errno. Threads: hold hl_storage_lock to grow, hold or reserve. The other functions need
 * no lock, and damage.h calls them in a signal handler. */
#ifndef HL_STORE_STORAGE_H
#define HL_STORE_STORAGE_H

#include "base/lock.h"
#include "common/sys/compiler.h"
#include "common/sys/file_id.h"

enum { HL_MAX_EXTENTS = 160 };

struct hl_storage_extent {
	char *bytes;
	size_t size;
};

/* Only lib/store changes it. */
extern HL_HIDDEN struct hl_storage_state {
	struct hl_storage_extent extents[HL_MAX_EXTENTS];
	unsigned extent_count;
	uint64_t size;
	uint64_t limit; /* the size that is certain once the file cannot grow, as in a sandbox; else 0 */
	bool is_mapped;
	bool is_on_disk;        /* it is mapped, and known not to be on a tmpfs */
	bool is_lost;           /* the file was truncated or overwritten, and is never touched again */
	bool is_pooled;         /* it is in an ancestor's pool: the process has no files of its own */
	struct hl_file_id file; /* none until there is a file */
} hl_storage;

extern HL_HIDDEN struct hl_lock hl_storage_lock;

/* Creates hl_destination's profile, which must be new, or else joins a pool. Unmapped storage creates its
 * file at the first save. */
int hl_storage_create(struct hl_storage_extent *first);
int hl_storage_grow(size_t at_least, struct hl_storage_extent *added);

/* Descriptors and memory can come back at any moment, so such a failure is worth retrying at once. */
static inline bool hl_storage_error_is_transient(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
}

/* From now on, the file is reached through a held descriptor. */
void hl_storage_hold(void);
/* After hl_storage_hold, if the file will not be able to grow past `limit`: reserves `room` more bytes, or as
 * many as the disk has. */
void hl_storage_reserve(size_t room, uint64_t limit);

/* Whether no path leads to the file. */
bool hl_storage_is_unreachable(void);
/* A descriptor of the file, which hl_storage_close gives back. */
int hl_storage_open(void);
void hl_storage_close(int fd);

/* In the order of the file; NULL after the last. */
const struct hl_storage_extent *hl_storage_extent(unsigned index);
/* Maps zeroed memory over the extent. */
bool hl_storage_blank(struct hl_storage_extent extent);

/* In a forked child: maps zeroed memory over the parent's profile, so that the child cannot write to it. */
void hl_storage_abandon(void);
/* As hl_storage_abandon, but keeps the content, for a child that will finish an interrupted hook. */
void hl_storage_detach(void);

#endif
