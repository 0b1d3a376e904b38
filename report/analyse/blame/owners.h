/* owners.h: says of each new frame whether an allocator starts there, or it is the user's own code. That
 * follows from the names of well-known allocators, and from --skip-function and --own-code. */
#ifndef HL_ANALYSE_BLAME_OWNERS_H
#define HL_ANALYSE_BLAME_OWNERS_H

#include "report/model/stacks.h"
#include "report/util/error.h"

/* The values of --skip-function and --own-code. */
struct hl_owner_patterns {
	struct hl_string_list skipped, own;
};

/* Sets the owner rules of `stacks`, which must have no frames yet. Free the result after the stacks. */
struct hl_owners *hl_owners_new(const struct hl_owner_patterns *patterns, struct hl_stacks *stacks);
void hl_owners_free(struct hl_owners *owners);

/* Adds a sentence for each pattern that has matched no frame so far. */
void hl_owners_note_unmatched(const struct hl_owners *owners, struct hl_string_list *notes);

#endif
