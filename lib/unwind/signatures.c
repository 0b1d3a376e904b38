#include "unwind/signatures.h"

#include "base/memory.h"

#include <string.h>

enum { SEGMENTS = 2048, LONGEST_CHAIN = 5, OFFERS_PER_HIT = 8, PAUSE_PER_OFFER = 16 };

struct signature_memory {
	struct hl_signature entries[(1 << HL_SIGNATURE_BITS) + 1];
	struct hl_signature_segment segments[SEGMENTS];
};

void hl_signatures_init(struct hl_signatures *table)
{
	/* A thread that allocates little is better off without a table. */
	enum { WALKS_BEFORE_TABLE = 4096 };
	static struct hl_signature no_entries[2];

	*table = (struct hl_signatures){ .entries = no_entries, .countdown = WALKS_BEFORE_TABLE };
}

static bool map_table(struct hl_signatures *table)
{
	struct signature_memory *memory = hl_memory_map_for(sizeof *memory, HL_MEMORY_WITHHELD);

	if (!memory) {
		table->countdown = INT64_MAX;
		return false;
	}
	table->entries = memory->entries;
	table->mask = (1 << HL_SIGNATURE_BITS) - 1;
	table->free_segments = SEGMENTS;
	return true;
}

/* Empties a full table. False if its signatures cost more than they saved, because the stacks are too many or
 * too short-lived. The thread then offers none for a while. */
static bool start_over(struct hl_signatures *table)
{
	bool has_paid = table->hits >= table->offers / OFFERS_PER_HIT;

	if (!has_paid)
		table->countdown = (int64_t)table->offers * PAUSE_PER_OFFER;
	memset(table->entries, 0, offsetof(struct signature_memory, segments));
	table->hits = table->offers = 0;
	table->free_segments = SEGMENTS;
	return has_paid;
}

struct hl_signature_recorder hl_signature_begin(struct hl_signatures *table, const struct hl_hook_frame *hook,
                                                size_t most_words)
{
	size_t needed = most_words / HL_SEGMENT_WORDS + 1;
	struct hl_signature_recorder recorder = { .hook = hook };

	if (needed > SEGMENTS / 8 || (!table->mask && !map_table(table)) ||
	    (needed > table->free_segments && !start_over(table)))
		return recorder;
	recorder.segments =
		((struct signature_memory *)table->entries)->segments + SEGMENTS - table->free_segments;
	recorder.room = (uint32_t)needed * HL_SEGMENT_WORDS;
	return recorder;
}

void hl_signature_put(struct hl_signature_recorder *recorder, uintptr_t address)
{
	uintptr_t offset = (address - (uintptr_t)recorder->hook) / sizeof address;

	if (recorder->count >= recorder->room || offset > UINT16_MAX || address % sizeof address) {
		recorder->room = 0;
		return;
	}
	struct hl_signature_segment *segment = &recorder->segments[recorder->count / HL_SEGMENT_WORDS];
	segment->words[recorder->count % HL_SEGMENT_WORDS] = hl_word_at(address);
	segment->offsets[recorder->count++ % HL_SEGMENT_WORDS] = (uint16_t)offset;
	segment->is_last = false;
}

struct hl_signature hl_signature_end(struct hl_signatures *table, struct hl_signature_recorder *recorder,
                                     uint64_t key, uint32_t value)
{
	if (!recorder->room)
		return (struct hl_signature){ key, value, 0 };
	while (recorder->count % HL_SEGMENT_WORDS)
		hl_signature_put(recorder, (uintptr_t)&recorder->hook->return_address);
	recorder->segments[recorder->count / HL_SEGMENT_WORDS - 1].is_last = true;
	table->free_segments -= recorder->count / HL_SEGMENT_WORDS;
	return (struct hl_signature){ key, value,
		                      (uint32_t)((char *)recorder->segments - (char *)table->entries) };
}

/* The entry that has the key, or else a free one, or else one to evict. */
static struct hl_signature *entry_for(const struct hl_signatures *table, uint64_t key)
{
	struct hl_signature *entry = hl_signatures_entry(table, key);

	if (entry[0].key == key || entry[1].key == key)
		return entry + (entry[0].key != key);
	return entry + (entry[0].key && (!entry[1].key || table->offers % 2));
}

void hl_signatures_enter(struct hl_signatures *table, struct hl_signature signature,
                         const struct hl_hook_frame *hook)
{
	struct hl_signature *entry = entry_for(table, signature.key);
	uintptr_t word;

	if (!signature.segments)
		return;
	for (int length = 1; length < LONGEST_CHAIN && entry->key == signature.key &&
	                     !hl_signature_holds(hl_signature_segments(table, entry), hook, &word);
	     length++) {
		signature.key = hl_signature_next_key(signature.key, word);
		entry = entry_for(table, signature.key);
	}
	*entry = signature;
	table->offers++;
}
