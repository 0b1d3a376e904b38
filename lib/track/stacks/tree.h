/* tree.h: the profile's tree of stacks, with the frames and modules that it names. A node's children form a
 * binary trie on the bits of their frames, so a lookup is logarithmic in their number, and a new node only
 * appends. Threads: hold hl_storage_lock. Failure is 0. */
#ifndef HL_TRACK_STACKS_TREE_H
#define HL_TRACK_STACKS_TREE_H

#include "unwind/stack.h"

void hl_tree_reset(void);

/* Stores the stack whose innermost level is `top`, and returns its node. Caches each level's node in the
 * level. */
uint32_t hl_tree_node_of(struct hl_level *top);

/* As hl_tree_node_of, but stores nothing: 0 if the tree lacks the stack. */
uint32_t hl_tree_find(const struct hl_level *top);

uint32_t hl_tree_node_count(void);

/* The profile's id for a frame as the unwinder numbers it. */
uint32_t hl_tree_frame_id(uint32_t number);

/* Adds the modules that have no frame yet, so that the report can list their global variables. Takes the lock
 * itself. No other thread may unload a library meanwhile. */
void hl_tree_add_loaded_modules(void);

/* A stack that is only a marker. */
uint32_t hl_tree_marker_node(enum hl_frame_kind marker);

#endif
