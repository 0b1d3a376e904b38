/* keys.h: which stacks of two runs are the same, though the program was rebuilt in between.
 *
 * A stack's diff key is the list of its functions, without the runtime's, and with direct recursion folded.
 * Each binary is compared as finely as both sides allow: by line if it is the same build, else by function,
 * and as a whole where a side has no names. */
#ifndef HL_ANALYSE_DIFF_KEYS_H
#define HL_ANALYSE_DIFF_KEYS_H

#include "report/model/profile/data.h"
#include "report/model/stacks.h"

enum hl_side { HL_OLD, HL_NEW, HL_SIDES };

struct hl_frame_ids {
	uint32_t *items;
	size_t count, capacity;
};

/* For the sites of both sides, in all spaces. Adds a warning for each binary whose rows cannot be
 * matched. */
struct hl_diff_keys *hl_diff_keys_new(struct hl_stacks *stacks,
                                      const struct hl_profile_data *const sides[HL_SIDES],
                                      struct hl_string_list *warnings);
void hl_diff_keys_free(struct hl_diff_keys *keys);

/* A small number, equal for the stacks of one key. */
uint32_t hl_diff_key_of(struct hl_diff_keys *keys, uint32_t node);

/* One frame for each function of the key, innermost first. None if the stack is all runtime. */
void hl_diff_key_frames(struct hl_diff_keys *keys, uint32_t node, struct hl_frame_ids *frames);

/* Whether the frame's binary is one that both runs have in the same build. */
bool hl_diff_keys_share_build(struct hl_diff_keys *keys, const struct hl_frame *frame);
/* False where all functions of the frame's binary are taken as one. */
bool hl_diff_keys_compare_names(struct hl_diff_keys *keys, const struct hl_frame *frame);

#endif
