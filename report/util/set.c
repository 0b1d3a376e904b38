#include "report/util/set.h"

#include "report/util/memory.h"

#include <string.h>
#include <sys/mman.h>

struct hl_set_slot {
	uint32_t id, hash;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	return hash ^ (hash >> 32);
}

static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
		memcpy(&word, bytes, sizeof word);
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (unsigned char)bytes[size - 1];
	return mix(mix(hash, word), 0);
}

/* A key of four bytes is an id. Ids mostly come in order, so neighbours share a cache line of slots. */
static uint32_t hash_key(const struct hl_set *set, const void *key)
{
	enum { PER_LINE = 8 };
	uint32_t id;

	if (set->key_size != sizeof id)
		return (uint32_t)hash_bytes(key, set->key_size);
	memcpy(&id, key, sizeof id);
	return (uint32_t)mix(mix(0, id / PER_LINE), 0) + id % PER_LINE;
}

/* The key's slot, or the empty one where it belongs. */
static struct hl_set_slot *slot_for(const struct hl_set *set, const void *key, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct hl_set_slot *slot = &set->slots[at & (set->slot_count - 1)];
		if (!slot->id ||
		    (slot->hash == hash && memcmp(hl_set_at(set, slot->id), key, set->key_size) == 0))
			return slot;
	}
}

/* In a large table, TLB misses take much of a lookup's time. */
static void ask_for_huge_pages(void *memory, size_t size)
{
	const size_t huge = 2 << 20, before = -(uintptr_t)memory % huge;

	if (size >= 2 * huge)
		madvise((char *)memory + before, (size - before) / huge * huge, MADV_HUGEPAGE);
}

/* `new_ids`, unless NULL, has the id that each entry gets, or 0 if it is gone. */
static void rebuild_slots(struct hl_set *set, size_t count, const uint32_t *new_ids)
{
	if (count > UINT32_MAX)
		hl_out_of_memory();
	struct hl_set_slot *slots = hl_alloc(count, sizeof *slots);
	ask_for_huge_pages(slots, count * sizeof *slots);
	for (size_t i = 0; i < set->slot_count; i++) {
		struct hl_set_slot slot = set->slots[i];
		if (new_ids)
			slot.id = new_ids[slot.id];
		if (!slot.id)
			continue;
		size_t at = slot.hash;
		while (slots[at & (count - 1)].id)
			at++;
		slots[at & (count - 1)] = slot;
	}
	free(set->slots);
	set->slots = slots;
	set->slot_count = count;
}

uint32_t hl_set_add(struct hl_set *set, const void *key)
{
	uint32_t hash = hash_key(set, key);

	if (set->count >= set->slot_count / 4 * 3)
		rebuild_slots(set, set->slot_count ? set->slot_count * 2 : 16, NULL);
	struct hl_set_slot *slot = slot_for(set, key, hash);
	if (!slot->id) {
		set->entries = hl_reserve(set->entries, &set->capacity, set->count + 1, set->entry_size);
		*slot = (struct hl_set_slot){ .id = (uint32_t)++set->count, .hash = hash };
		char *entry = hl_set_at(set, slot->id);
		memcpy(entry, key, set->key_size);
		memset(entry + set->key_size, 0, set->entry_size - set->key_size);
	}
	return slot->id;
}

bool hl_set_add_new(struct hl_set *set, const void *key)
{
	size_t known = set->count;

	return hl_set_add(set, key) > known;
}

uint32_t hl_set_find(const struct hl_set *set, const void *key)
{
	return set->count ? slot_for(set, key, hash_key(set, key))->id : 0;
}

void hl_set_filter(struct hl_set *set, bool (*keep)(void *context, const void *entry), void *context)
{
	uint32_t *new_ids = hl_alloc(set->count + 1, sizeof *new_ids), kept = 0;

	for (size_t id = 1; id <= set->count; id++) {
		if (keep(context, hl_set_at(set, id))) {
			new_ids[id] = ++kept;
			memmove(hl_set_at(set, kept), hl_set_at(set, id), set->entry_size);
		}
	}
	if (kept < set->count)
		rebuild_slots(set, set->slot_count, new_ids);
	set->count = kept;
	free(new_ids);
}

void hl_set_clear(struct hl_set *set)
{
	free(set->entries);
	free(set->slots);
	*set = (struct hl_set){ .key_size = set->key_size, .entry_size = set->entry_size };
}

struct interned {
	uint64_t hash; /* the key. On a collision, the next free number is used */
	char *string;
};

const char *hl_intern(struct hl_strings *strings, const char *string)
{
	if (!string)
		return NULL;
	if (!strings->copies.entry_size)
		strings->copies = HL_SET(uint64_t, struct interned);
	for (uint64_t hash = hash_bytes(string, strlen(string));; hash++) {
		struct interned *copy = hl_set_entry(&strings->copies, &hash);
		if (!copy->string)
			copy->string = hl_copy(string);
		if (strcmp(copy->string, string) == 0)
			return copy->string;
	}
}

const char *hl_intern_and_free(struct hl_strings *strings, char *string)
{
	const char *interned = hl_intern(strings, string);

	free(string);
	return interned;
}

const char *hl_strings_at(const struct hl_strings *strings, size_t id)
{
	return ((const struct interned *)hl_set_at(&strings->copies, id))->string;
}

void hl_strings_free(struct hl_strings *strings)
{
	for (size_t id = 1; id <= strings->copies.count; id++)
		free(((struct interned *)hl_set_at(&strings->copies, id))->string);
	hl_set_clear(&strings->copies);
}
