/* tags.h: the tree of tags that an owner's threads have opened. A thread's current tag is part of the key of
 * its cells. Reopening a tag costs a lookup in a small cache, and a string comparison unless the name is a
 * constant of the program itself. Threads: each on its own state, with its hook guard held unless said
 * otherwise. */
#ifndef HL_TRACK_TAGS_H
#define HL_TRACK_TAGS_H

#include "track/thread.h"

enum { HL_TAG_NAME_SIZE = 256, HL_TAG_DEPTH_LIMIT = 256 };

struct hl_tag {
	const struct hl_tag *parent; /* the root is its own parent */
	/* An address of the name that never changes: the program's constant, or `name`. */
	const char *constant;
	struct hl_tag_entry *entry; /* NULL for the root */
	const char *name;
	uint32_t id, depth;
};

/* For a new profile. */
void hl_tags_reset(void);

/* Starts the thread at its owner's root, and opens the tags that lead to `open`, which may be another
 * owner's, an ancestor process's or NULL. Returns how many could not be opened. */
uint32_t hl_tags_start(struct hl_thread *thread, const struct hl_tag *open);

/* False past the limits, or if there is no room. The costs then go to the enclosing tag. */
bool hl_tags_push(struct hl_thread *thread, const char *name);

/* The functions below need no hook guard. */

HL_INLINE const struct hl_tag **hl_tags_cache_slot(struct hl_thread *thread, const char *name)
{
	uint64_t mixed = ((uintptr_t)name ^ (uintptr_t)thread->tag) * 0x9e3779b97f4a7c15U;

	return &thread->recent_tags[mixed >> (64 - HL_RECENT_TAG_BITS)];
}

HL_INLINE void hl_tags_visit(struct hl_thread *thread, const struct hl_tag *tag)
{
	tag->entry->visits++;
	thread->tag = tag;
}

HL_INLINE void hl_tags_pop(struct hl_thread *thread)
{
	thread->tag = thread->tag->parent;
}

#endif
