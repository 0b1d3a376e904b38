/* child_table.h: this process's entries for its children, in memory, with a copy in the profile.
 *
 * The table is bounded. When it is full, the oldest child that has ended gives up its entry, and is added to
 * one of four folded entries: those that exited, that the parent ended, that another signal ended, and those
 * of unknown end. A lookup walks from the newest entry back. Threads: the caller serialises all calls. */
#ifndef HL_STORE_CHILD_TABLE_H
#define HL_STORE_CHILD_TABLE_H

#include "common/format/record.h"

struct hl_child_slot {
	struct hl_child_entry entry;
	uint64_t signals_sent;       /* a bit for each signal */
	const void *stream;          /* of popen, until pclose */
	struct hl_child_entry *copy; /* in the profile, once it is there */
};

/* Starts over, as in a forked child. Without a profile, the table is only as large as the record's
 * attribute. */
void hl_child_table_reset(void);

/* A slot for one child. NULL if there is no memory, which the profile then says. */
struct hl_child_slot *hl_child_table_add(enum hl_child_kind kind);

/* Iterates from the newest entry, folded ones included. Start with NULL. Returns NULL after the last. */
struct hl_child_slot *hl_child_table_next(const struct hl_child_slot *previous);

/* Subtracts one child from the folded entry for unknown ends, since its end is now known. */
void hl_child_table_unfold_one(void);

/* Brings a changed slot's copy up to date. */
void hl_child_table_publish(const struct hl_child_slot *slot);

/* Copies the entries out, for the final record of a process without a profile. Returns their number. */
uint32_t hl_child_table_copy(struct hl_child_entry entries[HL_MOST_CHILDREN_IN_EXTRAS]);

/* Whether there are slots that the profile does not have yet. Any thread may ask. */
bool hl_child_table_is_ahead(void);
/* Adds the missing slots to the profile, which may grow the file. Hold hl_storage_lock. */
void hl_child_table_catch_up(void);

#endif
