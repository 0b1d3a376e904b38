/* set.h: gives each distinct key a small id, and keeps a value with it.
 *
 * Entries lie in one array in the order of their arrival, with ids from 1. An open-addressed table of ids
 * and hashes, at most 3/4 full, finds them: a lookup costs about two cache misses. An entry starts with its
 * key, which is compared byte by byte and so must have no padding. Adding moves the entries. */
#ifndef HL_UTIL_SET_H
#define HL_UTIL_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_set {
	size_t key_size, entry_size;
	char *entries;
	size_t count, capacity;
	struct hl_set_slot *slots;
	size_t slot_count;
};

#define HL_SET(key, entry) ((struct hl_set){ .key_size = sizeof(key), .entry_size = sizeof(entry) })

/* Returns the key's id. The rest of a new entry is zero. */
uint32_t hl_set_add(struct hl_set *set, const void *key);
/* Adds the key, and returns whether it is new. */
bool hl_set_add_new(struct hl_set *set, const void *key);
/* Returns 0 if the key is not there. */
uint32_t hl_set_find(const struct hl_set *set, const void *key);
/* Drops the entries for which `keep` is false. The others get new ids, in their order. */
void hl_set_filter(struct hl_set *set, bool (*keep)(void *context, const void *entry), void *context);
/* Leaves the set empty and usable. */
void hl_set_clear(struct hl_set *set);

static inline void *hl_set_at(const struct hl_set *set, size_t id)
{
	return set->entries + (id - 1) * set->entry_size;
}

/* The key's entry, added if it is new. */
static inline void *hl_set_entry(struct hl_set *set, const void *key)
{
	return hl_set_at(set, hl_set_add(set, key));
}

/* One copy of each string, so that equal strings have equal pointers. All zero is an empty pool. */
struct hl_strings {
	struct hl_set copies;
};

/* NULL gives NULL. The copy lives as long as the pool. */
const char *hl_intern(struct hl_strings *strings, const char *string);
const char *hl_intern_and_free(struct hl_strings *strings, char *string);
/* Ids run from 1 to copies.count. */
const char *hl_strings_at(const struct hl_strings *strings, size_t id);
void hl_strings_free(struct hl_strings *strings);

#endif
