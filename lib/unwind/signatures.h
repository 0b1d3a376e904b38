/* signatures.h: recognises a stack that the thread has had before, without a walk.
 *
 * A stack signature lists the words on the stack that a walk rested on: return addresses, and the saved frame
 * pointers that mattered. While they all hold, a walk would find the same frames. Unlike a walk's loads, the
 * loads of a check do not depend on each other. A signature is found by a key that covers the hook's frame
 * and return address. If a word differs, its value leads to the key of another signature that starts alike.
 *
 * One table for each thread holds the signatures of whole native stacks (stack.h), of native skips
 * (native_skip.h), and Python's cell cache. Only their keys keep the three apart, and a key must cover all
 * else that its value depends on: a stale signature stays in the table, but its key does not recur.
 * Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_SIGNATURES_H
#define HL_UNWIND_SIGNATURES_H

#include "unwind/cpu.h"

enum { HL_SIGNATURE_BITS = 11, HL_SEGMENT_WORDS = 6 };

/* The words of a signature fill consecutive segments, from the innermost frame outwards. */
struct hl_signature_segment {
	uintptr_t words[HL_SEGMENT_WORDS];
	uint16_t offsets[HL_SEGMENT_WORDS]; /* in words, from the hook's frame */
	uint32_t is_last;
} HL_CACHE_LINE;

struct hl_signature {
	uint64_t key;
	uint32_t value;    /* what the walk led to: a cell or a frame */
	uint32_t segments; /* their start, in bytes from the first entry. Entries may share them */
};

struct hl_signatures {
	struct hl_signature *entries;
	uint64_t mask;         /* 0 until the table is mapped */
	uint64_t generation;   /* part of hl_stack_key */
	uint64_t hits, offers; /* since the table was last emptied */
	int64_t countdown;     /* how many more walks hl_stack_offer passes over */
	uint32_t free_segments;
};

struct hl_signature_recorder {
	const struct hl_hook_frame *hook;
	struct hl_signature_segment *segments;
	uint32_t count, room; /* in words. `room` is 0 if the recording has failed */
};

void hl_signatures_init(struct hl_signatures *table);

/* To record a signature: begin, put the address of each word in the order in which a walk reads them, end,
 * and enter the result. A recording may be abandoned. If it fails, `segments` is 0, and nothing is entered.
 * hl_signature_begin may empty the table, so do not keep a copy of a signature across it. */
struct hl_signature_recorder hl_signature_begin(struct hl_signatures *table, const struct hl_hook_frame *hook,
                                                size_t most_words);
void hl_signature_put(struct hl_signature_recorder *recorder, uintptr_t address);
struct hl_signature hl_signature_end(struct hl_signatures *table, struct hl_signature_recorder *recorder,
                                     uint64_t key, uint32_t value);
void hl_signatures_enter(struct hl_signatures *table, struct hl_signature signature,
                         const struct hl_hook_frame *hook);

/* Changes every hl_stack_key at once. The next recording empties the table. */
HL_INLINE void hl_signatures_forget(struct hl_signatures *table)
{
	table->generation++;
	table->offers = table->free_segments = 0;
}

/* Each part has a factor of its own, so that no product waits for another. */
HL_INLINE uint64_t hl_signature_key(const struct hl_hook_frame *hook, const void *context,
                                    uint64_t generation)
{
	return (hook->return_address + (uintptr_t)context) * 0x9e3779b97f4a7c15U +
	       (uintptr_t)hook * 0xd6e8feb86659fd93U + generation * 0xf1357aea2e62a9c5U;
}

HL_INLINE uint64_t hl_signature_next_key(uint64_t key, uintptr_t differing_word)
{
	return (key ^ differing_word) * 0x9e3779b97f4a7c15U;
}

/* A key is in this entry or the next. */
HL_INLINE struct hl_signature *hl_signatures_entry(const struct hl_signatures *table, uint64_t key)
{
	return &table->entries[(key >> (64 - HL_SIGNATURE_BITS)) & table->mask];
}

HL_INLINE const struct hl_signature_segment *hl_signature_segments(const struct hl_signatures *table,
                                                                   const struct hl_signature *signature)
{
	return (const void *)((const char *)table->entries + signature->segments);
}

/* Checks the words from `first` on. It stops at one that differs, and leaves its value in *word. It must read
 * no further, because the frame that is there now may have guard pages. */
HL_INLINE bool hl_segment_holds(const struct hl_signature_segment *segment, int first,
                                const struct hl_hook_frame *hook, uintptr_t *word)
{
#pragma GCC unroll 6
	for (int i = first; i < HL_SEGMENT_WORDS; i++) {
		*word = ((const uintptr_t *)hook)[segment->offsets[i]];
		if (HL_UNLIKELY(*word != segment->words[i]))
			return false;
	}
	return true;
}

HL_INLINE bool hl_signature_holds(const struct hl_signature_segment *segment,
                                  const struct hl_hook_frame *hook, uintptr_t *word)
{
	for (; hl_segment_holds(segment, 0, hook, word); segment++)
		if (segment->is_last)
			return true;
	return false;
}

/* The signature that holds for the hook's stack, or NULL. It is valid until the table changes. */
HL_INLINE const struct hl_signature *hl_signatures_find(struct hl_signatures *table, uint64_t key,
                                                        const struct hl_hook_frame *hook)
{
	for (uintptr_t word;; key = hl_signature_next_key(key, word)) {
		const struct hl_signature *signature = hl_signatures_entry(table, key);
		if (HL_UNLIKELY(signature->key != key) && (++signature)->key != key)
			return NULL;
		if (HL_LIKELY(hl_signature_holds(hl_signature_segments(table, signature), hook, &word))) {
			table->hits++;
			return signature;
		}
	}
}

#endif
