/* child_table.h: this process's entries for its children, in memory, with a copy in the profile.
 *
 * The table is bounded. When it is full, the oldest child that has ended gives up its entry, and is added to
 * one of four folded entries: those that exited, that the parent ended, that another signal ended, and those
 * of unknown end. A lookup walks from the newest entry back. Threads: the caller serialises all calls. */
#ifndef HL_STORE_CHILD_TABLE_H
#define HL_STORE_CHILD_TABLE_H

#include "common/format/child_entry.h"
#include "common/format/record_extras.h"

#include <stddef.h>

struct hl_child_slot {
	struct hl_child_entry entry;
	uint64_t signals_sent;       /* a set, as the kernel has them */
	const void *stream;          /* of popen, until pclose */
	struct hl_child_entry *copy; /* in the profile, once it is there */
};

/* Starts over, as in a forked child. Without a profile, the table is as small as the record's annex. */
void hl_child_table_reset(void);

/* A slot for one child. NULL if there is no memory, which the profile then says. */
struct hl_child_slot *hl_child_table_add(enum hl_child_kind kind);

/* The newest first: start with NULL, which also comes after the last. Folded entries are among them. */
struct hl_child_slot *hl_child_table_next(const struct hl_child_slot *previous);

/* Takes one child back from the folded entry of unknown ends, since its end is now known. */
void hl_child_table_unfold_one(void);

/* Brings a changed slot's copy up to date. */
void hl_child_table_publish(const struct hl_child_slot *slot);

/* For a process without a profile, at its end. Returns the number of entries. */
uint32_t hl_child_table_copy(struct hl_child_entry entries[HL_MOST_CHILDREN_IN_EXTRAS]);

/* Whether there are slots that the profile does not have yet. Any thread may ask. */
bool hl_child_table_is_ahead(void);
/* Adds those to the profile. The caller holds hl_storage_lock. It may grow the file. */
void hl_child_table_catch_up(void);

#endif
